// The most that Node's sockets carry: datagrams of a full UET packet's size, with no headers, checks, copies or resends.
import { fork } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';

const HOST = '127.0.0.1';
/** A PDS header, a SES header and a CRC. */
const HEADER_BYTES = 60;
/** The window fits the receiver's socket buffer, so nothing is lost. */
const WINDOW_PACKETS = 128;
const PACKETS_PER_ACK = 32;
const STALL_MS = 5000;

async function boundSocket() {
  const lookup = (host, _options, callback) => callback(null, host, 4);
  const socket = createSocket({ type: 'udp4', lookup, recvBufferSize: 2 ** 22, sendBufferSize: 2 ** 22 });
  const listening = once(socket, 'listening');
  socket.bind(0, HOST);
  await listening;
  return socket;
}

async function serve() {
  const [socket, ack] = [await boundSocket(), Buffer.alloc(1)];
  let packets = 0;
  socket.on('message', (_, { port }) => {
    if (++packets % PACKETS_PER_ACK === 0) socket.send(ack, port, HOST);
  });
  process.on('disconnect', () => process.exit()).send(socket.address().port);
}

/** Payload from one process to another, after a warm-up of half the duration. */
export async function bareGoodputGbps(payloadBytes, durationMs) {
  const server = fork(fileURLToPath(import.meta.url), ['serve']);
  const [[port], socket] = await Promise.all([once(server, 'message'), boundSocket()]);
  const datagram = Buffer.alloc(payloadBytes + HEADER_BYTES, 1);
  const send = (packets) => {
    for (let count = 0; count < packets; count++) socket.send(datagram, port, HOST);
  };
  const streamFor = (forMs) =>
    new Promise((resolve, reject) => {
      const [startMs, stall] = [
        performance.now(),
        new Error('bare dgram lost packets: raise net.core.rmem_max to 4 MiB.'),
      ];
      const timer = setTimeout(reject, forMs + STALL_MS, stall);
      let packets = 0;
      socket.removeAllListeners('message').on('message', () => {
        const wallMs = performance.now() - startMs;
        packets += PACKETS_PER_ACK;
        send(PACKETS_PER_ACK);
        if (wallMs < forMs) return;
        clearTimeout(timer);
        resolve((8 * packets * payloadBytes) / wallMs / 1e6);
      });
    });
  try {
    send(WINDOW_PACKETS);
    await streamFor(durationMs / 2);
    return await streamFor(durationMs);
  } finally {
    socket.close();
    server.disconnect();
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) await serve();
