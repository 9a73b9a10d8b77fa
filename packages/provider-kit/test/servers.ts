import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** A server on loopback for one test. It records the requests that arrive whole. */
export async function listen(respond, tls?) {
  const requests = [];
  const handle = async (request, response) => {
    requests.push({ method: request.method, url: request.url, headers: request.headers, body: await text(request) });
    respond(response, request);
  };
  const server = (tls ? createTlsServer(tls, handle) : createServer(handle)).listen(0, "127.0.0.1");
  await once(server, "listening");
  const close = () => {
    server.closeAllConnections();
    return new Promise((resolve) => server.close(resolve));
  };
  onTestFinished(close);
  return { origin: `${tls ? "https" : "http"}://127.0.0.1:${server.address().port}`, requests, server, close };
}

export function selfSigned(name = "IP:127.0.0.1") {
  const command = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - -days 1 -subj /CN=test";
  const pem = execFileSync("openssl", [...command.split(" "), "-addext", `subjectAltName=${name}`], { stdio: "pipe" });
  const [key, cert] = pem.toString().split(/(?=-----BEGIN CERTIFICATE)/);
  return { key, cert };
}
