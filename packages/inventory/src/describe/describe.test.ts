import { Ajv } from "ajv";
import { expect, it } from "vitest";
import { parse } from "yaml";
import { host } from "../../test/inventory.ts";
import { providers } from "../../test/providers.ts";
import { editorSchema, referenceMarkdown } from "../index.ts";

it("gives editors a valid schema that judges only our documents", () => {
  const accepts = new Ajv({ strict: true, strictRequired: false }).compile(
    JSON.parse(JSON.stringify(editorSchema(providers))),
  );
  const good = [host("a"), "apiVersion: v1\nkind: Secret", "- a list"];
  const bad = [
    host("a", "powerd: true"),
    host("a").replace("Host", "Hots"),
    host("A"),
    host("a").replace("debian", "1"),
  ];
  expect([...good, ...bad].filter((text) => accepts(parse(text)))).toEqual(good);
});

it("lists every field, with what changing a provider's field takes", () => {
  expect(referenceMarkdown(providers).split("\n")).toEqual(
    expect.arrayContaining([
      "## HostPool",
      "| `node.taints[].effect` | `NoSchedule`, `PreferNoSchedule`, `NoExecute` | yes | The taint's effect. |",
      "| `serverType` | string | yes | The size \\| shape. | reboot |",
      "| `disks[].wwn` | string |  | A WWN. | rebuild |",
      "| `region` | string |  | The region. |",
      "| `token` | yes | An API token. |",
      "A pool's template takes only `image`.",
    ]),
  );
});
