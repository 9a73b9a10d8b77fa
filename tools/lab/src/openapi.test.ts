import { expect, test } from "vitest";
import { OpenApi } from "./openapi.ts";

const content = { "application/json": { schema: { $ref: "#/components/schemas/pet" } } };
const document = {
  servers: [{ url: "https://api.example/v1" }],
  components: {
    parameters: { page: { name: "page", in: "query", schema: { type: "integer", maximum: 5 } } },
    schemas: {
      time: { type: "string", format: "date-time" },
      pet: {
        type: "object",
        required: ["kind"],
        properties: {
          kind: { enum: ["cat"] },
          fed: { nullable: true, allOf: [{ $ref: "#/components/schemas/time" }] },
        },
      },
    },
  },
  paths: {
    "/pets/{id}": {
      put: {
        parameters: [{ $ref: "#/components/parameters/page" }],
        requestBody: { required: true, content },
        responses: { 200: { content }, "4XX": {} },
      },
    },
  },
};

function exchange({
  path = "/pets/1?page=2",
  sent = '{"kind":"cat"}',
  status = 200,
  body = '{"kind":"cat","fed":null}',
  gaps,
}) {
  const simulator = new OpenApi(document, gaps).watch({ handle: () => ({ status, headers: {}, body }) });
  return simulator.handle({ method: "PUT", url: `http://127.0.0.1:0/v1${path}`, headers: {}, body: sent });
}

test.each([
  {},
  { status: 404, body: "" },
  { path: "/toys", gaps: { paths: /toys/ } },
  { status: 503, gaps: { statuses: [503] } },
  { body: '{"kind":"griffin"}', gaps: { madeUp: { griffin: "cat" } } },
])("%j passes", (traffic) => {
  expect(exchange(traffic).status).toBe(traffic.status ?? 200);
});

test.each([
  [{ path: "/toys" }, "there is no such operation"],
  [{ path: "/pets/1?size=2" }, "there is no parameter size"],
  [{ path: "/pets/1?page=6" }, "page must be <= 5"],
  [{ sent: "" }, "request must be object"],
  [{ sent: "{}" }, "request must have required property 'kind'"],
  [{ body: '{"kind":"griffin"}' }, "reply/kind must be equal to one of"],
  [{ body: '{"kind":"cat","fed":"noon"}' }, 'reply/fed must match format "date-time"'],
  [{ status: 404 }, "the reply should have no body"],
  [{ status: 503 }, "status 503 is not listed"],
])("%j fails: %s", (traffic, words) => {
  expect(() => exchange(traffic)).toThrow(words);
});
