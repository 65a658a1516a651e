// Writes 600 bytes of payload.dat, from the main thread, libuv's pool, a worker and a child.
const { execFileSync } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const { Worker, isMainThread } = require("node:worker_threads");

async function main() {
  await fs.promises.appendFile("payload.dat", Buffer.alloc(300));
  await once(new Worker(__filename), "exit");
  execFileSync("sh", ["-c", "head -c 100 /dev/zero >> payload.dat"]);

  const keepAlive = setInterval(() => {}, 1000);
  const signalled = once(process, "SIGUSR2");
  process.kill(process.pid, "SIGUSR2");
  console.log((await signalled)[0]);
  clearInterval(keepAlive);

  console.log((await fs.promises.readFile("payload.dat")).length, "bytes", process.env);
  process.exitCode = 3;
}

fs.appendFileSync("payload.dat", Buffer.alloc(100));
if (isMainThread) main();
