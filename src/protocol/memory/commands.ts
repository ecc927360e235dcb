import { countFrameBytes, type Packing } from '../framing.js';
import type { MessageQueue } from '../message-queue.js';

export type AccessOp = 'load' | 'store' | 'atomic';

/** The data in each of an access's two commands. */
export function commandDataBytes(op: AccessOp, accessBytes: number, isRequest: boolean): number {
  return op === 'atomic' || isRequest === (op === 'store') ? accessBytes : 0;
}

export function commandsPerFrame(packing: Packing, dataBytes: number): number {
  const bytes = dataBytes || packing.commandHeaderBytes;
  return Math.max(1, Math.min(packing.commandsPerFrame, Math.floor(packing.framePayloadBytes / bytes)));
}

/** A frame holds a run of its connection's numbered commands, and names it in place of a message. */
export enum FrameId {
  CountBits = 10,
  CountMask = (1 << 10) - 1,
  /** Command numbers wrap here, so fewer may be outstanding. */
  NumberMask = (1 << 19) - 1,
  /** No message has so high a number. */
  Marker = 1 << 29,
}

function packFrameId(first: number, count: number): number {
  return FrameId.Marker | ((first & FrameId.NumberMask) << FrameId.CountBits) | count;
}

export function firstCommandOf(frame: number): number {
  return (frame >> FrameId.CountBits) & FrameId.NumberMask;
}

/** Puts commands into a connection's frames. One joins the newest frame while that waits for the link; none waits for company. */
export class Packer {
  private newest = 0;
  private readonly capacity: number;

  constructor(
    readonly packing: Packing,
    private readonly dataBytes: number,
  ) {
    this.capacity = commandsPerFrame(packing, dataBytes);
  }

  hasRoom(queue: MessageQueue | undefined): boolean {
    return queue !== undefined && queue.nextWireBytes > 0 && (this.newest & FrameId.CountMask) < this.capacity;
  }

  add(queue: MessageQueue, command: number): void {
    const [first, count] = [firstCommandOf(this.newest), this.newest & FrameId.CountMask];
    const joins = this.hasRoom(queue) && ((first + count - command) & FrameId.NumberMask) === 0;
    const commands = joins ? count + 1 : 1;
    const wireBytes = Math.round(countFrameBytes(this.packing, commands, commands * this.dataBytes));
    this.newest = packFrameId(joins ? first : command, commands);
    if (joins) queue.repackNewest(this.newest, wireBytes);
    else queue.pushPackets(this.newest, 1, wireBytes, wireBytes);
  }
}
