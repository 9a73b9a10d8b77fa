import { crds } from "@hostwright/kubernetes";
import { stringify } from "yaml";
import type { Handler } from "../cli/app.ts";

export const printCrds: Handler<object> = async (app) => {
  // As YAML 1.1, since kubectl reads a bare `on` or `off` as a boolean.
  const documents = crds(await app.providers()).map((crd) =>
    stringify(crd, { aliasDuplicateObjects: false, lineWidth: 0, compat: "yaml-1.1" }),
  );
  app.terminal.stdout.write(documents.join("---\n"));
  return 0;
};
