import { contentTypes } from "@hostwright/kube-watch";

const flux = "kustomize-controller";

function union(a = {}, b = {}) {
  return Object.fromEntries(Object.keys({ ...a, ...b }).map((key) => [key, union(a[key], b[key])]));
}

/** The two writes that Flux's kustomize-controller makes to an object at each reconciliation. */
export function fluxOn(api, collection) {
  async function send(name, request) {
    const result = await api.request({ path: `${collection}/${name}`, ...request });
    if (result.kind !== "ok") throw new Error(result.message);
    return result.body;
  }

  /** It declares what kubectl has set to be its own. */
  async function cleanUp(name) {
    const { managedFields } = (await send(name, {})).metadata;
    const taken = managedFields.filter(
      ({ manager, subresource }) => !subresource && (manager === flux || /^(kubectl|before-first-apply)/.test(manager)),
    );
    const fieldsV1 = taken.reduce((fields, entry) => union(fields, entry.fieldsV1), {});
    const value = [
      ...managedFields.filter((entry) => !taken.includes(entry)),
      { ...taken[0], manager: flux, operation: "Apply", fieldsV1 },
    ];
    const body = [{ op: "replace", path: "/metadata/managedFields", value }];
    await send(name, { method: "PATCH", contentType: contentTypes.jsonPatch, query: { fieldManager: flux }, body });
  }

  /** The server then removes whatever Flux alone owns and Git lacks. */
  function apply(body) {
    const query = { fieldManager: flux, force: true };
    return send(body.metadata.name, { method: "PATCH", contentType: contentTypes.apply, query, body });
  }

  return { cleanUp, apply, reconcile: (body) => cleanUp(body.metadata.name).then(() => apply(body)) };
}
