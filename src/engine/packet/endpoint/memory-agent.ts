import { addSample } from '../../../core/distribution.js';
import { Fifo } from '../../../core/fifo.js';
import { scramble } from '../../../core/random.js';
import { psPerByte } from '../../../core/units.js';
import { resolvePacking } from '../../../protocol/framing.js';
import { AccessWindow } from '../../../protocol/memory/access-window.js';
import {
  commandDataBytes,
  commandsPerFrame,
  FrameId,
  firstCommandOf,
  Packer,
} from '../../../protocol/memory/commands.js';
import { type Accessor, chooseTarget, LOCAL } from '../../../workload/accessor.js';
import type { PacketJob } from '../job.js';
import type { Nic } from './nic.js';
import { type NicDirectory, nicOfConnection } from './nic-directory.js';
import { TimerKind } from './timers.js';

/** One queue pair's commands. A response has the number of its request. */
interface Channel {
  readonly packer: Packer;
  nextCommand: number;
  readonly unanswered: Map<number, { access: number; issuedPs: number }>;
}

/** One endpoint's side of a memory workload: it issues its own accesses, and answers those of others. */
export class MemoryAgent {
  private readonly accessor: Accessor;
  private readonly window: AccessWindow;
  private readonly channels = new Map<number, Channel>();
  /** By target: the queue pair that it was last sent a command on, and how many in a row. */
  private readonly streaks: { pair: number; commands: number }[] = [];
  /** Requests that the memory is working on. */
  private readonly serving = new Fifo<{ connection: number; command: number; atPs: number }>();
  private memoryFreePs = 0;
  private wakePs = Infinity;
  private isFinished = false;
  private nic: Nic | undefined = undefined;

  constructor(
    private readonly job: PacketJob,
    private readonly context: NicDirectory,
    private readonly operation: number,
  ) {
    const { program } = job;
    this.accessor = program.accessors[program.connection[operation]];
    this.window = new AccessWindow(this.accessor, program.notBeforePs[operation]);
  }

  wake(nowPs: number): void {
    const { serving } = this;
    if (nowPs >= this.wakePs) this.wakePs = Infinity;
    while (serving.size > 0 && serving.peek().atPs <= nowPs) {
      const { connection, command } = serving.shift();
      this.submit(connection, false, command, nowPs);
    }
    this.issue(nowPs);
    if (serving.size > 0) this.watch(serving.peek().atPs);
    this.nic?.pump(nowPs);
  }

  onFrame(connection: number, frame: number, nowPs: number): void {
    const { origins, firsts } = this.context.queuePairs;
    const { firstConnection, targets } = this.accessor;
    const origin = origins[connection];
    const isResponse = origin >= firstConnection && origin < firstConnection + 2 * targets;
    // The same queue pair of the connection that goes the other way.
    const opposite = firsts[origin + (isResponse ? -1 : 1)] + connection - firsts[origin];
    for (let index = 0; index < (frame & FrameId.CountMask); index++) {
      const command = (firstCommandOf(frame) + index) & FrameId.NumberMask;
      if (isResponse) this.onResponse(opposite, command, nowPs);
      else this.onRequest(opposite, command, nowPs);
    }
    if (isResponse) this.issue(nowPs);
  }

  private onRequest(connection: number, command: number, nowPs: number): void {
    const { accessBytes, memoryGbps, memoryPs } = this.accessor;
    const { fabric } = this.job.networks[this.context.connections.table.network[connection]];
    this.memoryFreePs = Math.max(this.memoryFreePs, nowPs) + accessBytes * psPerByte(memoryGbps);
    // The delays of both NICs are charged here, where they come to the same.
    const atPs = Math.ceil(this.memoryFreePs) + memoryPs + 2 * (fabric.sendDelayPs + fabric.receiveDelayPs);
    this.serving.push({ connection, command, atPs });
    this.watch(atPs);
  }

  private onResponse(connection: number, command: number, nowPs: number): void {
    const { operations } = this.context;
    const { unanswered } = this.channels.get(connection) as Channel;
    const request = unanswered.get(command);
    if (request === undefined) throw new Error(`command ${command} was answered twice`);
    unanswered.delete(command);
    addSample(operations.tally.jobs[this.job.program.job[this.operation]].accessPs, nowPs - request.issuedPs);
    operations.noteProgress(this.accessor.accessBytes, nowPs);
    this.window.onAnswer(request.access, nowPs, true);
  }

  private issue(nowPs: number): void {
    const { window, accessor } = this;
    const { operations } = this.context;
    for (;;) {
      const target = chooseTarget(accessor, window.issued);
      const atPs = window.nextIssuePs(target !== LOCAL);
      if (atPs > nowPs) {
        this.watch(atPs);
        break;
      }
      const access = window.issue(nowPs, target !== LOCAL);
      if (target !== LOCAL) {
        this.request(target, access, nowPs);
        continue;
      }
      window.onAnswer(access, nowPs + accessor.memoryPs, false);
      operations.noteProgress(accessor.accessBytes, nowPs);
    }
    if (this.isFinished || window.finishPs === Infinity) return;
    this.isFinished = true;
    operations.schedule(this.operation, TimerKind.Complete, Math.max(nowPs, window.finishPs));
  }

  /** The queue pairs, and so the planes, take turns; but a frame that is still waiting fills up with a frame's worth of data. */
  private connectionTo(target: number): number {
    const { queuePairs, connections } = this.context;
    const { firstConnection, accessBytes, key } = this.accessor;
    const first = queuePairs.firsts[firstConnection + 2 * target];
    const pairs = queuePairs.firsts[firstConnection + 2 * target + 1] - first;
    this.streaks[target] ??= { pair: (scramble(key ^ target) >>> 0) % pairs, commands: 0 };
    const streak = this.streaks[target];
    const packer = this.channels.get(first + streak.pair)?.packer;
    const stays =
      packer?.hasRoom(connections.outbound[first + streak.pair]?.sender.messages) &&
      streak.commands < commandsPerFrame(packer.packing, accessBytes);
    streak.commands = stays ? streak.commands + 1 : 1;
    if (!stays) streak.pair = (streak.pair + 1) % pairs;
    return first + streak.pair;
  }

  private request(target: number, access: number, nowPs: number): void {
    const connection = this.connectionTo(target);
    const channel = this.ensureChannel(connection, true);
    const command = channel.nextCommand;
    channel.nextCommand = (command + 1) & FrameId.NumberMask;
    channel.unanswered.set(command, { access, issuedPs: nowPs });
    this.submit(connection, true, command, nowPs);
  }

  private submit(connection: number, isRequest: boolean, command: number, nowPs: number): void {
    this.nic ??= nicOfConnection(this.context, connection);
    this.nic.submitCommand(connection, this.ensureChannel(connection, isRequest).packer, command, nowPs);
  }

  private ensureChannel(connection: number, isRequest: boolean): Channel {
    const known = this.channels.get(connection);
    if (known !== undefined) return known;
    const { network, trafficClass } = this.context.connections.table;
    const { framing } = this.job.networks[network[connection]].fabric.services[trafficClass[connection]].transport;
    const packer = new Packer(
      resolvePacking(framing),
      commandDataBytes(this.accessor.op, this.accessor.accessBytes, isRequest),
    );
    const channel = { packer, nextCommand: 0, unanswered: new Map() };
    this.channels.set(connection, channel);
    return channel;
  }

  private watch(atPs: number): void {
    if (atPs >= this.wakePs) return;
    this.wakePs = atPs;
    this.context.operations.schedule(this.operation, TimerKind.Agent, atPs);
  }
}
