import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readCloudConfig } from "./clouds-yaml.ts";

const file = `clouds:
  prod:
    auth:
      auth_url: http://127.0.0.1:5000/v3
      username: ada
      password: hunter2-canary
      project_name: web
      user_domain_name: Staff
    region_name: north
`;
const read = (text, rest = {}) => readCloudConfig({ "clouds.yaml": text, ...rest });
const entry = (auth, rest = {}) =>
  JSON.stringify({ clouds: { x: { auth: { auth_url: "http://127.0.0.1:5000", ...auth }, ...rest } } });
const authOf = (text, rest?) => read(text, rest).value.credentials.auth;
const user = { username: "ada", password: "pw" };

describe("reading", () => {
  test("a password login is scoped to its project", () => {
    const domain = { name: "Staff" };
    expect(read(file).value).toMatchObject({
      authUrl: "http://127.0.0.1:5000/v3",
      region: "north",
      interface: "public",
    });
    expect(authOf(file)).toEqual({
      identity: { methods: ["password"], password: { user: { name: "ada", domain, password: "hunter2-canary" } } },
      scope: { project: { name: "web", domain } },
    });
  });

  test.each([
    ["CRLF and a byte-order mark", `\uFEFF${file.replaceAll("\n", "\r\n")}`],
    ["a comment and a document marker", `# from the dashboard\n---\n${file}`],
    ["dashes in keys", file.replaceAll("_", "-")],
    ["tenant_name", file.replace("project_name", "tenant_name")],
    [
      "an empty and a null key",
      file.replace("      username", "      project_id:\n      user_id: null\n      username"),
    ],
    ["a key that is given twice", file.replace("      username", "      username: bob\n      username")],
    ["a list of regions", file.replace("region_name: north", "regions: [{name: north}, south]")],
    ["a block scalar", file.replace("hunter2-canary", "|\n        hunter2-canary")],
    ["an anchor", `base: &base {username: ada}\n${file.replace("username: ada", "<<: *base")}`],
    ["login settings beside auth", file.replace("      user_domain_name", "    user_domain_name")],
  ])("%s makes no difference", (_what, text) => {
    expect(read(text)).toEqual(read(file));
  });

  test.each([
    [{}, "north", 5001],
    [{ region: "south" }, "south", 5002],
    [{ region: "west" }, "west", 5000],
  ])("a region's own values apply when %j chooses it", (rest, region, port) => {
    const own = (name, port) => ({ name, values: { auth: { auth_url: `http://127.0.0.1:${port}` } } });
    const text = entry({ ...user, project_id: "p" }, { regions: [own("north", 5001), own("south", 5002), "west"] });
    expect(read(text, rest).value).toMatchObject({ region, authUrl: `http://127.0.0.1:${port}/v3` });
    expect(authOf(text, rest).scope).toEqual({ project: { id: "p" } });
  });

  test.each(["0123", "12e45", "12345678901234567890123456789012", "true", "0x1f"])(
    "the id %s stays as written",
    (id) => {
      expect(authOf(file.replace("project_name: web", `project_id: ${id}`)).scope).toEqual({ project: { id } });
    },
  );

  test.each(["/identity", "/identity/", "/identity/v3", "/identity/v3/", "/identity/v2.0"])("auth_url %s", (path) => {
    expect(read(entry({ ...user, auth_url: `http://127.0.0.1${path}` })).value.authUrl).toBe(
      "http://127.0.0.1/identity/v3",
    );
  });

  test.each([
    [{}, { id: "default" }, { id: "default" }],
    [{ domain_name: "D" }, { name: "D" }, { name: "D" }],
    [{ default_domain: "d" }, { id: "d" }, { id: "d" }],
    [{ user_domain_id: "u", project_domain_name: "P" }, { id: "u" }, { name: "P" }],
  ])("domains given as %j", (domains, users, projects) => {
    const { identity, scope } = authOf(entry({ ...user, project_name: "web", ...domains }));
    expect([identity.password.user.domain, scope.project.domain]).toEqual([users, projects]);
  });

  test("an application credential is recognised without auth_type, and has no scope", () => {
    expect(
      authOf(entry({ application_credential_id: "a", application_credential_secret: "s", project_id: "p" })),
    ).toEqual({
      identity: { methods: ["application_credential"], application_credential: { id: "a", secret: "s" } },
    });
  });

  test("tokens, trusts and system scope", () => {
    expect(authOf(entry({ token: "t" }, { auth_type: "v3token" })).identity.token).toEqual({ id: "t" });
    expect(authOf(entry({ ...user, trust_id: "t" })).scope).toEqual({ "OS-TRUST:trust": { id: "t" } });
    expect(authOf(entry({ ...user, system_scope: "all" })).scope).toEqual({ system: { all: true } });
  });

  test("the secret's other keys choose the cloud and the region, and supply the password", () => {
    const text = `${file.replace("      password: hunter2-canary\n", "")}  test: {region_name: east}\n`;
    const secure = "clouds: {prod: {auth: {password: apart}}}";
    const { value } = read(text, { cloud: "prod\r\n", region: "south\n", "secure.yaml": secure });
    expect([value.region, value.credentials.secret]).toEqual(["south", "apart"]);
  });
});

describe("refusing", () => {
  test.each([
    ["", "is missing or empty"],
    ["just words", 'no "clouds" section'],
    [`${file}  test: {region_name: east}\n`, "entries in clouds.yaml: prod, test"],
    [file.replace("hunter2-canary", '"hunter2-canary'), "not valid YAML at line"],
    [file.replace("hunter2-canary", "@hunter2-canary"), "at line 6, column 17"],
    [file.replace("hunter2-canary", "!hunter2-canary x"), "at line 6"],
    [file.replace("hunter2-canary", "*hunter2-canary"), "in quotes"],
    [file.replace("127.0.0.1", "ada:hunter2-canary@127.0.0.1"), "without a login"],
    [entry({ username: "ada" }), "lacks auth.password"],
    [entry({ application_credential_name: "a", application_credential_secret: "s" }), "auth.username"],
    [entry(user, { auth_type: "v3oidcpassword" }), "auth_type"],
    [entry({ ...user, auth_url: "" }, { profile: "vendor" }), "profile is not looked up"],
    [entry(user, { cert: "/etc/client.pem" }), '"tls.crt" and "tls.key"'],
    [entry(user, { compute_endpoint_override: "file:///etc" }), "compute_endpoint_override"],
    ["#".repeat(2 ** 20 + 1), "larger than 1 MiB"],
  ])("case %#", (text, words) => {
    const { fault } = read(text);
    expect(fault).toMatchObject({ class: "Credentials", message: expect.stringContaining(words) });
    expect(fault.message).not.toContain("canary");
  });

  test("any text gives a configuration or a fault that does not quote the password", () => {
    const noise = fc.string({ unit: fc.constantFrom(..."\n\t :-&*!|>'\"%@`[]{},#?<a"), maxLength: 5 });
    const damaged = fc
      .tuple(fc.nat(file.length), fc.nat(8), noise)
      .map(([at, cut, put]) => file.slice(0, at) + put + file.slice(at + cut));
    const shaped = fc.dictionary(
      fc.constantFrom("auth", "regions", "auth_type", "auth_url", "__proto__"),
      fc.jsonValue(),
    );
    const texts = fc.oneof(
      damaged,
      fc.string({ unit: "binary" }),
      shaped.map((x) => JSON.stringify({ clouds: { x } })),
    );
    fc.assert(
      fc.property(texts, (text) => {
        const result = read(text);
        if (!result.ok)
          expect(result.fault).toMatchObject({ class: "Credentials", message: expect.not.stringContaining("canary") });
      }),
      {
        numRuns: 500,
        examples: [["[".repeat(20_000)], ["clouds: &a {x: {<<: *a, auth: *a}}"], ["clouds: {x: {<<: 1}}"]],
      },
    );
  });
});
