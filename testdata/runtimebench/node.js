// Usage: node node.js NAME N. Runs N operations, and prints nanoseconds for each.
'use strict';
const { fork } = require('node:child_process');
const crypto = require('node:crypto');
const http = require('node:http');
const { Worker } = require('node:worker_threads');

const million = 1e6;

function pool(n, flying, done) {
  const byte = Buffer.alloc(1);
  let started = 0, finished = 0;
  const submit = () => { if (started++ < n) crypto.randomFill(byte, next); };
  const next = () => (++finished === n ? done() : submit());
  for (let i = 0; i < flying; i++) submit();
}

function pingPong(peer, send, n, done) {
  let start;
  peer.on('message', (m) => {
    start ??= performance.now(); // leave the peer's start out
    m < n ? send(m + 1) : done((performance.now() - start) * 1e6 / n);
  });
  send(0);
}

// Each calls done when it has finished, with a figure of its own if it has one.
const benchmarks = {
  immediate(n, done) {
    const step = () => (--n > 0 ? setImmediate(step) : done());
    setImmediate(step);
  },
  tick(n, done) {
    const step = () => (--n > 0 ? process.nextTick(step) : done());
    process.nextTick(step);
  },
  timersSetStop(n, done) {
    const nothing = () => {};
    const timers = Array.from({ length: million }, (_, i) => setTimeout(nothing, 60000 + (i * 7919) % million));
    timers.forEach(clearTimeout);
    done();
  },
  timersFire(n, done) {
    let left = million;
    const fire = () => { if (--left === 0) done(); };
    for (let i = 0; i < million; i++) setTimeout(fire, 1);
  },
  promiseChain(n, done) {
    const add = (v) => v + 1;
    let p = Promise.resolve(0);
    for (let i = 0; i < million; i++) p = p.then(add);
    p.then(() => done());
  },
  promiseStep(n, done) {
    const step = (v) => { v < n ? Promise.resolve(v + 1).then(step) : done(); };
    step(0);
  },
  pool1: (n, done) => pool(n, 1, done),
  pool64: (n, done) => pool(n, 64, done),
  workerMessage(n, done) {
    const echo = "const { parentPort: p } = require('node:worker_threads'); p.on('message', (m) => p.postMessage(m));";
    const worker = new Worker(echo, { eval: true });
    pingPong(worker, (m) => worker.postMessage(m), n, (each) => worker.terminate().then(() => done(each)));
  },
  workerStart(n, done) {
    const start = () => new Worker('', { eval: true }).on('exit', () => (--n > 0 ? start() : done()));
    start();
  },
  childMessage(n, done) {
    const child = fork(__filename, ['echo']);
    pingPong(child, (m) => child.send(m), n, (each) => child.on('exit', () => done(each)).disconnect());
  },
  childStart(n, done) {
    const start = () => fork(__filename, ['quit']).on('exit', () => (--n > 0 ? start() : done()));
    start();
  },
  // The figure is the median lateness of a 1 ms timer.
  timerPoolFull(n, done) {
    let running = true;
    const hash = () => running && crypto.pbkdf2('secret', 'salt', 100000, 64, 'sha512', hash);
    for (let i = 0; i < 4; i++) hash();
    const late = [];
    const step = () => {
      const set = performance.now();
      setTimeout(() => {
        if (late.push((performance.now() - set - 1) * 1e6) < n) return step();
        running = false;
        done(late.sort((a, b) => a - b)[n >> 1]);
      }, 1);
    };
    step();
  },
};

// Starting Node can use up the time that go test allows, which would leave n at 1.
const least = { childMessage: 5000, workerMessage: 5000, pool1: 5000, pool64: 1e5, immediate: 1e5, tick: 1e6, promiseStep: 1e6, timerPoolFull: 500 };

async function main(name, n) {
  if (name === 'quit') return;
  if (name === 'echo') return process.on('message', (m) => process.send(m));
  if (name === 'serve') {
    const server = http.createServer((req, res) => {
      res.setHeader('Content-Type', 'text/plain; charset=utf-8');
      res.end('hello');
    });
    server.listen(0, '127.0.0.1', () => console.log(`127.0.0.1:${server.address().port}`));
    process.stdin.on('end', () => process.exit()).resume();
    return;
  }
  n = Math.max(n, least[name] ?? 1);
  const run = (count) => new Promise((resolve) => benchmarks[name](count, resolve));
  await run(Math.ceil(n / 10)); // warm the compiler up
  const start = performance.now();
  const own = await run(n);
  console.log(own ?? (performance.now() - start) * 1e6 / n);
}

main(process.argv[2], Number(process.argv[3]));
