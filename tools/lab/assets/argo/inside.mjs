// Runs Argo CD inside a network of its own, whose one way out is a socket that leads to the API server.
import { execFileSync, spawn } from "node:child_process";
import { connect, createServer } from "node:net";
import { pipeline } from "node:stream";

const [apiPort, socket] = process.argv.slice(2);
const redis = "--redis=127.0.0.1:6379";

function start(program, args, role) {
  // The one binary is whichever of Argo CD's programs this variable names.
  const env = { ...process.env, ARGOCD_BINARY_NAME: role };
  spawn(program, args, { env, stdio: "inherit" }).on("exit", () => process.exit(1));
}

execFileSync("ip", ["link", "set", "lo", "up"]);
createServer((client) => pipeline(client, connect(socket), client, () => {})).listen(Number(apiPort), "127.0.0.1");
start("redis-server", ["--save", ""]);
start("argocd", [redis, "--port=8081", "--metrics-port=8084", "--revision-cache-expiration=1s"], "argocd-repo-server");
start(
  "argocd",
  [redis, "--namespace=argocd", "--repo-server=127.0.0.1:8081", "--commit-server=127.0.0.1:8086", "--app-resync=15"],
  "argocd-application-controller",
);
