import type { HttpResponse } from "@hostwright/core";
import { type ApiRequest, answer, refuse, route } from "./api.ts";
import type { Cloud, Image } from "./cloud.ts";

function view({ foreign, ...image }: Image): object {
  return { min_ram: 0, min_disk: 0, ...image, status: "active", visibility: foreign ? "community" : "public" };
}

/** Whatever comes before a colon in a filter is its operator. Community images are listed only when asked for. */
function listImages({ images }: Cloud, query: URLSearchParams): HttpResponse {
  const filter = query.get("name");
  if (filter?.includes(":") && !filter.startsWith("eq:")) refuse(400, "Unable to filter by unknown operator.");
  const name = filter?.replace(/^eq:/, "");
  const visible = images.filter(({ foreign = false }) => foreign === (query.get("visibility") === "community"));
  return answer(200, { images: visible.filter((image) => name === undefined || image.name === name).map(view) });
}

export function glance(cloud: Cloud, request: ApiRequest): HttpResponse {
  return route(request, {
    "GET /images": () => listImages(cloud, request.query),
    "GET /images/:id": (id) =>
      answer(200, view(cloud.images.find((image) => image.id === id) ?? refuse(404, `No image found with ID ${id}`))),
  });
}
