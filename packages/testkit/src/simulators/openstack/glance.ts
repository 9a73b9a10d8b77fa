import type { HttpResponse } from "@hostwright/core";
import { type ApiRequest, answer, refuse, route } from "./api.ts";
import type { Cloud, Named } from "./cloud.ts";

function view(image: Named): object {
  return { ...image, status: "active" };
}

/** Whatever comes before a colon in a filter is its operator. */
function listImages({ images }: Cloud, filter: string | null): HttpResponse {
  if (filter?.includes(":") && !filter.startsWith("eq:")) refuse(400, "Unable to filter by unknown operator.");
  const name = filter?.replace(/^eq:/, "");
  return answer(200, { images: images.filter((image) => name === undefined || image.name === name).map(view) });
}

export function glance(cloud: Cloud, request: ApiRequest): HttpResponse {
  return route(request, {
    "GET /images": () => listImages(cloud, request.query.get("name")),
    "GET /images/:id": (id) =>
      answer(200, view(cloud.images.find((image) => image.id === id) ?? refuse(404, `No image found with ID ${id}`))),
  });
}
