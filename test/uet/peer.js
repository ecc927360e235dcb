// A process that sends numbered ROD messages, and adds 1 as often.
import { openEndpoint } from '../../dist/uet.js';

const { via, memory, count } = JSON.parse(process.argv[2]);
const endpoint = await openEndpoint({ via });
const numbers = Array.from({ length: count }, (_, number) => number);
const [befores] = await Promise.all([
  Promise.all(numbers.map(() => endpoint.fetchAtomic(memory, 0, 'sum', 'int32', 1))),
  ...numbers.map(() => endpoint.atomic(memory, 4, 'sum', 'int32', [1])),
  ...numbers.map((number) => endpoint.send(memory.address, Int32Array.of(number), { delivery: 'rod' })),
]);
console.log(JSON.stringify(befores));
await endpoint.close();
