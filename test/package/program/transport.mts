// Stands for users' programs, and uses every export. Add to it, but never change it to suit the library.
import assert from 'node:assert/strict';
import type {
  AccessOptions,
  AccessRight,
  AtomicDatatype,
  AtomicOperation,
  AtomicOptions,
  AtomicValue,
  CollectiveOptions,
  Counters,
  Delivery,
  Endpoint,
  EndpointOptions,
  Group,
  GroupAlgorithm,
  GroupOptions,
  MemoryRegion,
  Message,
  PathOptions,
  ReceiveOptions,
  RegionOptions,
  RemoteMemory,
  SendOptions,
  SoftwareSwitch,
  SwitchCounters,
  SwitchOptions,
  TransportErrorCode,
} from 'fabriclab/uet';
import { InputError, joinGroup, openEndpoint, openSwitch, TransportError } from 'fabriclab/uet';

const path: PathOptions = { rate: '1Gbps', queue: '256KiB' };
const switchOptions: SwitchOptions = { paths: [path, path], seed: 1 };
const relay: SoftwareSwitch = await openSwitch(switchOptions);
const endpointOptions: EndpointOptions = { via: relay.address, congestion: 'nscc', peerTimeout: '60s' };
const near: Endpoint = await openEndpoint(endpointOptions);
const far: Endpoint = await openEndpoint(endpointOptions);
const delivery = 'rod' satisfies Delivery;

async function exchangeMessage(): Promise<void> {
  const sendOptions: SendOptions = { tag: 7, delivery };
  const receiveOptions: ReceiveOptions = { tag: 7n, from: near.address };
  await near.ready();
  await near.send(far.address, Buffer.from('hello'), sendOptions);
  const message: Message = await far.receive(new Uint8Array(64), receiveOptions);
  assert.deepEqual([message.source, Buffer.from(message.data).toString()], [near.address, 'hello']);
}

async function useMemory(): Promise<void> {
  const access: AccessRight[] = ['read', 'write', 'atomic'];
  const regionOptions: RegionOptions = { access };
  const region: MemoryRegion = far.register(new Int32Array(1), regionOptions);
  const memory: RemoteMemory = { address: region.address, key: region.key };
  const accessOptions: AccessOptions = { delivery };
  const atomicOptions: AtomicOptions = { delivery };
  const [operation, datatype] = ['sum', 'int32'] as const satisfies [AtomicOperation, AtomicDatatype];
  await near.write(memory, 0, Int32Array.of(40), accessOptions);
  await near.atomic(memory, 0, operation, datatype, [1], atomicOptions);
  const before: AtomicValue<'int32'> = await near.fetchAtomic(memory, 0, operation, datatype, 1);
  const swapped: number = await near.compareSwap(memory, 0, datatype, 42, 7);
  const after = new Int32Array(1);
  await near.read(memory, 0, after);
  assert.deepEqual([before, swapped, after[0]], [41, 42, 7]);

  region.close();
  const code: TransportErrorCode = 'bad-key';
  await assert.rejects(near.read(memory, 0, after), (error) => error instanceof TransportError && error.code === code);
  await assert.rejects(near.read(memory, -1, after), InputError);
}

async function takePart(endpoint: Endpoint): Promise<Group> {
  const groupOptions: GroupOptions = { name: 'pair' };
  const algorithm: GroupAlgorithm = 'ring';
  const options: CollectiveOptions = { algorithm };
  const group = await joinGroup(endpoint, [near.address, far.address], groupOptions);
  const [sum, gathered, last] = [Int32Array.of(group.rank + 1), new Int32Array(group.size), Int32Array.of(group.rank)];
  await group.allGather(sum, gathered, options);
  await group.allReduce(sum, { ...options, operator: 'sum' });
  await group.broadcast(last, { root: 1 });
  await group.barrier();
  assert.deepEqual([...gathered, ...sum, ...last], [1, 2, 3, 1]);
  return group;
}

await exchangeMessage();
await useMemory();
relay.setPath(0, { delay: '100us' });
for (const group of await Promise.all([near, far].map(takePart))) group.close();
const [counters, relayed]: [Counters, SwitchCounters] = [near.counters, relay.counters];
assert.ok(counters.sent > 0 && relayed.paths.length === 2);
await Promise.all([near.close(), far.close()]);
await relay.close();
