import { conformance } from "@hostwright/testkit";
import { expect, test } from "vitest";
import { checkedSimulator, openApi, setUp } from "../../test/cloud.ts";
import { hetznerCloud } from "./provider.ts";

for (const { name, run } of conformance({ provider: hetznerCloud, simulator: checkedSimulator })) test(name, run);

test.skipIf(!openApi)("the vendor's document refuses a create that lacks its image", async () => {
  const { simulator } = await setUp();
  const request = {
    method: "POST",
    url: "http://127.0.0.1:0/v1/servers",
    headers: {},
    body: '{"name":"a","server_type":"cx23"}',
  };
  expect(() => simulator.handle(request)).toThrow("request must have required property 'image'");
});
