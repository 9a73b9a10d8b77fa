import type { Variables } from "../programs.ts";

export interface Settings {
  readonly config?: Readonly<Record<string, string>>;
  readonly env?: Variables;
}

/** Git's other variables could point it at another repository, as they do inside a hook, or make it trace secrets. */
const inherited = /^(?!GIT_)|^GIT_(EXEC_PATH|SSL_CAINFO|SSL_CAPATH|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM))$/;

const fixedConfig = {
  "core.hooksPath": "/dev/null",
  // What is fetched stays one pack, however small.
  "fetch.unpackLimit": "1",
  // If the manager is killed, nothing else would end a fetch from a server that hangs.
  "http.lowSpeedLimit": "1",
  "http.lowSpeedTime": "300",
  "http.sslVerify": "true",
};

const fixedEnv = {
  GIT_ALLOW_PROTOCOL: "file:http:https:ssh",
  GIT_NO_REPLACE_OBJECTS: "1",
  GIT_TERMINAL_PROMPT: "0",
  GIT_ASKPASS: "",
  GCM_INTERACTIVE: "never",
  SSH_ASKPASS_REQUIRE: "never",
  LC_ALL: "C",
};

/** Configuration goes through the environment, since any user of the machine can read a command line. */
export function gitEnvironment(base: Variables, { config, env }: Settings): Variables {
  const entries = Object.entries({ ...fixedConfig, ...config });
  return {
    ...Object.fromEntries(Object.entries(base).filter(([name]) => inherited.test(name))),
    // Git reads this one variable only in lower case.
    ...(base.HTTP_PROXY && !base.http_proxy && { http_proxy: base.HTTP_PROXY }),
    ...fixedEnv,
    ...env,
    GIT_CONFIG_COUNT: String(entries.length),
    ...Object.fromEntries(entries.map(([key], index) => [`GIT_CONFIG_KEY_${index}`, key])),
    ...Object.fromEntries(entries.map(([, value], index) => [`GIT_CONFIG_VALUE_${index}`, value])),
  };
}
