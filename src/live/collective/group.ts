import { randomInt } from 'node:crypto';
import { checkWholeNumber, errorMessage, InputError } from '../../core/errors.js';
import type { Collective, Method } from '../../protocol/collective/collective.js';
import { type Elements, mergeInto, type Operator } from '../../protocol/reduction/operator.js';
import { unlessAborted } from '../abort.js';
import { formatAddress } from '../address.js';
import { checkChoice, checkOptionNames, toBytes } from '../checks.js';
import { type Endpoint, getStack } from '../endpoint.js';
import { TransportError } from '../errors.js';
import type { Stack } from '../stack.js';
import { deriveTag, hashText, Notes } from './notes.js';
import { runRank } from './rank-runner.js';
import { SwitchTree } from './switch-tree.js';
import { ELEMENT_TYPES, type ElementType, OPERATOR_NAMES } from './tree-packet.js';

const GROUP_ALGORITHMS = ['ring', 'tree', 'halving-doubling', 'direct', 'in-network'] as const;

export type GroupAlgorithm = (typeof GROUP_ALGORITHMS)[number];

export interface CollectiveOptions {
  /** `in-network` runs in the switch that the endpoints have as `via`. Default: `ring`. */
  readonly algorithm?: GroupAlgorithm;
  /** Aborting one rank's call fails the group at all ranks. */
  readonly signal?: AbortSignal;
}

export interface GroupOptions {
  /** Tells apart groups that are joined at the same time. */
  readonly name?: string;
  readonly signal?: AbortSignal;
}

interface Call extends Pick<Collective, 'op' | 'root'>, CollectiveOptions {
  readonly input: Uint8Array;
  readonly output: Uint8Array;
  /** Both unset where nothing is reduced. */
  readonly operator?: Operator;
  readonly Type?: ElementType;
}

const CHUNK_BYTES = 2 ** 18;
const MOST_MEMBERS = 1024;

/**
 * Endpoints that make the same calls in the same order. The simulator's schedules say what each sends. Calls run one
 * after another, and one that fails ends the group.
 */
export class Group {
  readonly rank: number;
  readonly size: number;
  private readonly stack: Stack;
  private readonly ending = new AbortController();
  private tree: SwitchTree | undefined = undefined;
  private readonly notes: Notes;
  private calls = 0;
  private finishedCalls = 0;
  /** How many calls the rank before us had finished when it left. */
  private possibleCalls = Infinity;
  private lastCall: Promise<unknown> = Promise.resolve();

  private constructor(
    private readonly endpoint: Endpoint,
    private readonly members: readonly string[],
    /** Drawn by rank 0, so that nothing left over from an earlier group is taken for ours. */
    private readonly id: number,
  ) {
    this.rank = members.indexOf(endpoint.address);
    this.size = members.length;
    this.stack = getStack(endpoint);
    this.notes = new Notes(endpoint);
    this.stack.onClosing.add(this.close);
    this.notes.receive(`${id} failed`, undefined, this.ending.signal).then(
      (reason) => this.end(new TransportError('collective-failed', reason)),
      (error) => this.end(error),
    );
    // It outlasts the group, so that the note is never left lying.
    this.notes.receive(`${id} left`).then(
      (calls) => {
        this.possibleCalls = Number(calls);
        if (this.calls > Math.max(this.possibleCalls, this.finishedCalls)) this.fail(this.leaverError);
      },
      () => undefined,
    );
  }

  /** Rank 0 answers each request under its sender's own number, so what an earlier attempt has left is harmless. */
  static async join(endpoint: Endpoint, addresses: readonly string[], options: GroupOptions): Promise<Group> {
    checkOptionNames(options, ['name', 'signal']);
    const { name = '', signal } = options;
    checkWholeNumber('the number of members', addresses?.length, 1, MOST_MEMBERS);
    const members = addresses.map((address) => formatAddress(getStack(endpoint).routeTo(address)));
    if (new Set(members).size < members.length || !members.includes(endpoint.address))
      throw new InputError(`members: expected each address once, and ${endpoint.address} among them.`);
    const [notes, listHash, number] = [new Notes(endpoint), hashText(members.join()), randomInt(2 ** 32)];
    const [isFirst, joined] = [members[0] === endpoint.address, new AbortController()];
    if (!isFirst) await notes.send(members[0], `join ${name}`, String(number), signal);
    const answer = isFirst ? `${number} ${listHash}` : await notes.receive(`joined ${number}`, members[0], signal);
    const group = new Group(endpoint, members, Number(answer.split(' ')[0]));
    const welcome = async (member: string): Promise<never> => {
      for (;;) notes.post(member, `joined ${await notes.receive(`join ${name}`, member, joined.signal)}`, answer);
    };
    await group
      .guarded(signal, async () => {
        if (!answer.endsWith(` ${listHash}`))
          throw new TransportError('collective-failed', `${members[0]} has another list of members.`);
        await Promise.race([group.barrier(), ...(isFirst ? members.slice(1).map(welcome) : [])]);
      })
      .finally(() => joined.abort());
    return group;
  }

  /** Leaves the reduction of all ranks' values in each one's array. Integers wrap. */
  async allReduce(values: Elements, options: CollectiveOptions & { readonly operator?: Operator } = {}): Promise<void> {
    checkOptionNames(options, ['operator', 'algorithm', 'signal']);
    const Type = ELEMENT_TYPES.find((type) => values instanceof type);
    if (Type === undefined) throw new InputError('values: expected an Int32Array, a Float32Array or a Float64Array.');
    const operator = checkChoice('operator', options.operator ?? 'sum', OPERATOR_NAMES);
    if (Type !== Int32Array && (operator === 'and' || operator === 'or'))
      throw new InputError(`operator: "${operator}" needs an Int32Array.`);
    const output = toBytes('values', values);
    return this.enqueue({ ...options, op: 'all_reduce', root: 0, input: output, output, operator, Type });
  }

  /** Fills `output` with every rank's `input`, in the order of the ranks. */
  async allGather(input: ArrayBufferView, output: ArrayBufferView, options: CollectiveOptions = {}): Promise<void> {
    checkOptionNames(options, ['algorithm', 'signal']);
    const buffers = { input: toBytes('input', input), output: toBytes('output', output) };
    if (output.byteLength !== this.size * input.byteLength)
      throw new InputError(
        `output: expected ${this.size} times the input's ${input.byteLength} bytes; got ${output.byteLength}.`,
      );
    return this.enqueue({ ...options, ...buffers, op: 'all_gather', root: 0 });
  }

  /** Fills every rank's buffer with that of `root`, by default rank 0. */
  async broadcast(
    buffer: ArrayBufferView,
    options: CollectiveOptions & { readonly root?: number } = {},
  ): Promise<void> {
    checkOptionNames(options, ['root', 'algorithm', 'signal']);
    const [output, root] = [toBytes('buffer', buffer), checkWholeNumber('root', options.root ?? 0, 0, this.size - 1)];
    return this.enqueue({ ...options, op: 'broadcast', root, input: output, output });
  }

  /** Ends when all ranks have called it. */
  async barrier(options: CollectiveOptions = {}): Promise<void> {
    checkOptionNames(options, ['algorithm', 'signal']);
    const output = new Uint8Array(Int32Array.BYTES_PER_ELEMENT);
    return this.enqueue({
      ...options,
      op: 'barrier',
      root: 0,
      input: output,
      output,
      operator: 'sum',
      Type: Int32Array,
    });
  }

  /** The endpoint stays open. A call that is under way fails at all ranks, and so do the others' later calls. */
  readonly close = (): void => {
    const error = new TransportError('closed', 'the group was closed.');
    if (this.calls > this.finishedCalls) this.fail(error);
    else this.end(error);
  };

  private get leaverError(): TransportError {
    return new TransportError(
      'collective-failed',
      `rank ${(this.rank + this.size - 1) % this.size} has left the group.`,
    );
  }

  /** Only the next rank is told. It fails the others if it goes on to another call. */
  private end(error: unknown): void {
    if (this.ending.signal.aborted) return;
    this.ending.abort(error);
    this.tree?.leave();
    this.stack.onClosing.delete(this.close);
    this.notes.post(this.members[(this.rank + 1) % this.size], `${this.id} left`, String(this.finishedCalls));
  }

  /** The others are told, since they may be waiting for us and we still answer. */
  private fail(error: unknown): void {
    const others = this.ending.signal.aborted ? [] : this.members.filter((_, rank) => rank !== this.rank);
    for (const member of others)
      this.notes.post(member, `${this.id} failed`, `rank ${this.rank} failed: ${errorMessage(error)}`);
    this.end(error);
  }

  private enqueue(call: Call): Promise<void> {
    const algorithm = checkChoice('algorithm', call.algorithm ?? 'ring', GROUP_ALGORITHMS);
    this.ending.signal.throwIfAborted();
    if (algorithm === 'in-network')
      this.tree ??= new SwitchTree(this.stack, { tree: this.id, members: this.size, member: this.rank });
    const before = this.lastCall;
    const done = this.guarded(call.signal, () => before.then(() => this.run(call, algorithm)));
    this.lastCall = done.catch(() => undefined);
    return done;
  }

  private async guarded(signal: AbortSignal | undefined, task: () => Promise<void>): Promise<void> {
    try {
      await unlessAborted(signal, unlessAborted(this.ending.signal, task()));
    } catch (error) {
      this.fail(error);
      throw error;
    }
  }

  private async run(call: Call, algorithm: GroupAlgorithm): Promise<void> {
    const { endpoint, members, rank, size, stack } = this;
    const { op, root, output, operator = 'sum', Type = ELEMENT_TYPES[0] } = call;
    const { signal } = this.ending;
    signal.throwIfAborted();
    const elementBytes = call.Type ? Type.BYTES_PER_ELEMENT : 1;
    const inSwitch = algorithm === 'in-network';
    const what = `${op} of ${output.length} bytes${call.Type ? ` (${Type.name}, ${operator})` : ''} from root ${root} by ${algorithm}${inSwitch ? ` in packets of ${stack.settings.payloadBytes}` : ''}`;
    const name = `${this.id} ${this.calls++}`;
    if (this.calls > this.possibleCalls) throw this.leaverError;
    // Data is tagged by the call's arguments, so ranks that disagree never take each other's.
    const tag = deriveTag(`${name} ${what}`);
    const treeCall = {
      signature: Number(hashText(what) >> 32n),
      elementType: ELEMENT_TYPES.indexOf(Type),
      operator: OPERATOR_NAMES.indexOf(operator),
    };
    const elementsOf = ({ buffer, byteOffset, length }: Uint8Array): Elements =>
      new Type(buffer, byteOffset, length / elementBytes);
    const method: Method = {
      algorithm,
      protocol: 'simple',
      channels: 1,
      chunkBytes: CHUNK_BYTES,
      shape: 'switched',
      domains: members.map((_, member) => [member]),
      switchesInside: false,
      switchesAcross: inSwitch,
    };
    const work = (): Promise<void> =>
      runRank({ op, root, ranks: size, count: output.length / elementBytes, elementBytes }, method, {
        rank,
        signal,
        output,
        input: op === 'broadcast' ? output : new Uint8Array(call.input),
        send: (to, transfer, data) => endpoint.send(members[to], data, { tag: tag + BigInt(transfer), signal }),
        receive: async (from, transfer, bytes) =>
          (await endpoint.receive(new Uint8Array(bytes), { tag: tag + BigInt(transfer), from: members[from], signal }))
            .data,
        aggregate: (data, bytes) => (this.tree as SwitchTree).aggregate(treeCall, data, bytes),
        merge: (into, from) => mergeInto(operator, elementsOf(into), elementsOf(from)),
      });
    await Promise.all([
      this.agree(name, what),
      inSwitch ? this.whileAllLive((this.tree as SwitchTree).open().then(work)) : work(),
    ]);
    this.finishedCalls++;
  }

  /** Each rank checks the one before it. */
  private async agree(subject: string, what: string): Promise<void> {
    const { notes, members, rank, size } = this;
    const [{ signal }, before] = [this.ending, (rank + size - 1) % size];
    if (size === 1) return;
    const [theirs] = await Promise.all([
      notes.receive(subject, members[before], signal),
      notes.send(members[(rank + 1) % size], subject, what, signal),
    ]);
    if (theirs !== what)
      throw new TransportError(
        'collective-failed',
        `rank ${before} called ${theirs}, but rank ${rank} called ${what}.`,
      );
  }

  /** The switch is silent while any rank is late, or dead. So the ranks are watched, and with them the switch. */
  private async whileAllLive(work: Promise<void>): Promise<void> {
    const { stack } = this;
    const death = new AbortController();
    const watches = this.members.map((member) =>
      stack.semantics.peers.watch(stack.routeTo(member), 'rud', (error) => death.abort(error)),
    );
    try {
      await unlessAborted(this.ending.signal, unlessAborted(death.signal, work));
    } finally {
      for (const unwatch of watches) unwatch();
    }
  }
}

/** Every member calls it with the same list; its place there is its rank. Ends when all have. */
export function joinGroup(endpoint: Endpoint, members: readonly string[], options: GroupOptions = {}): Promise<Group> {
  return Group.join(endpoint, members, options);
}
