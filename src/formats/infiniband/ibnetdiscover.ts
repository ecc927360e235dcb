import { InputError } from '../../core/errors.js';
import { counted } from '../../core/format.js';
import type { InputFile } from '../input.js';
import { forEachText } from '../lines.js';
import { quoted } from '../words.js';

const MOST_PORTS = 4_000_000;
/** A description has 64 bytes. The patterns below take quadratic time on a long line that does not match. */
const MOST_LINE_BYTES = 2000;

export interface Device {
  readonly id: string;
  readonly kind: 'switch' | 'adapter' | 'router';
  readonly description: string;
}

export interface Cable {
  readonly ends: readonly [Device, Device];
  readonly ports: readonly [number, number];
  /** Such as `4xNDR`. */
  readonly speed: string | undefined;
  readonly place: string;
  isListedTwice: boolean;
}

export interface Dump {
  readonly devices: readonly Device[];
  readonly cables: readonly Cable[];
  /** Of the form with a line for each port. */
  readonly portLines: number;
  readonly unconnectedPorts: number;
}

interface PortLine {
  readonly ids: readonly [string, string];
  readonly ports: readonly [number, number];
  readonly speed: string | undefined;
  readonly place: string;
}

const KINDS: Record<string, Device['kind']> = {
  switch: 'switch',
  sw: 'switch',
  ca: 'adapter',
  hca: 'adapter',
  rt: 'router',
};

export const DEVICE_LINE = /^(Switch|Ca|Hca|Rt)\s+\d+\s+"([^"]+)"\s*(?:#[^"]*(?:"(.*)")?.*)?$/is;
export const PORT_FORM_START = /^(SW|CA|RT)\s+\d+\s+\d+\s+0x[\da-f]+/i;
const PORT_NUMBER = String.raw`\[(\d+)\](?:\[ext \d+\])?\s*(?:\([\da-f]+\))?`;
const PORT_LINE = new RegExp(
  String.raw`^${PORT_NUMBER}\s*"([^"]+)"\s*${PORT_NUMBER}\s*((?:[a-z]=\S+\s*)*)(#.*)?$`,
  'i',
);
const END = String.raw`(SW|CA|RT)\s+\d+\s+(\d+)\s+(0x[\da-f]+)`;
const CONNECTED = new RegExp(
  String.raw`^${END}\s+(\S+)\s+(\S+)\s+-\s+${END}\s+\(\s*'(.*)'\s+-\s+'(.*)'\s*\)\s*(?:#.*)?$`,
  'i',
);
const UNCONNECTED = new RegExp(String.raw`^${END}\s+\S+\s+\S+\s+'(.*)'\s*(?:#.*)?$`, 'i');
/** Comments, the facts before each record, and the headings of chassis. */
export const PASSED_OVER = /^(#|$|[a-z]+(id|guid)=|(Non-)?Chassis\b|Hostname:)/i;

function speltSpeed(speed: string): string {
  return speed.toUpperCase().replace('X', 'x');
}

class DumpReader {
  private readonly devices = new Map<string, Device>();
  private readonly portLines: PortLine[] = [];
  private current: Device | undefined;
  private formLines = 0;
  private unconnectedPorts = 0;
  private place = '';

  read(text: string, place: string): void {
    this.place = place;
    if (PASSED_OVER.test(text)) return;
    if (text.startsWith('[')) this.readPort(text);
    else if (PORT_FORM_START.test(text)) this.readPortForm(text);
    else {
      const [, kind, id, description = id] = DEVICE_LINE.exec(text) ?? this.refuseLine('a device or a port', text);
      if (this.devices.has(id)) this.refuse(`${quoted(id)} has a record already.`);
      this.current = this.note(kind, id, description);
    }
    if (Math.max(this.portLines.length, this.devices.size) > MOST_PORTS)
      this.refuse(`expected at most ${counted(MOST_PORTS, 'port')}, and as many devices.`);
  }

  end(): Dump {
    const cableAt = new Map<string, Cable>();
    const cables: Cable[] = [];
    for (const { ids, ports, speed, place } of this.portLines) {
      this.place = place;
      const [near, far] = ids.map(
        (id) => this.devices.get(id) ?? this.refuse(`${quoted(id)} has no record of its own: the file is truncated.`),
      );
      const keys = ids.map((id, end) => `${id} ${ports[end]}`);
      const [known, knownFar] = keys.map((key) => cableAt.get(key));
      if (known !== knownFar)
        this.refuse(`this contradicts ${(known ?? knownFar)?.place}, which has another cable on one of its ports.`);
      if (known && speed !== known.speed) {
        this.refuse(
          `this end of the cable says ${speed ?? 'no speed'}, and ${known.place} says ${known.speed ?? 'none'}. Is the file truncated?`,
        );
      }
      if (known) known.isListedTwice ||= known.ends[0] === far && known.ports[0] === ports[1];
      else {
        const cable = { ends: [near, far] as const, ports, speed, place, isListedTwice: false };
        cables.push(cable);
        for (const key of keys) cableAt.set(key, cable);
      }
    }
    if (cables.length === 0) this.refuse('the file has no cable. Is it truncated?');
    const { formLines: portLines, unconnectedPorts } = this;
    return { devices: [...this.devices.values()], cables, portLines, unconnectedPorts };
  }

  private refuse(message: string): never {
    throw new InputError(`${this.place}: ${message}`);
  }

  private refuseLine(expected: string, text: string): never {
    return this.refuse(`expected ${expected} of ibnetdiscover; got ${quoted(text)}, which is malformed or truncated.`);
  }

  private note(kind: string, id: string, description: string): Device {
    const device = this.devices.get(id) ?? {
      id,
      kind: KINDS[kind.toLowerCase()],
      description: description.replace(/\s/g, ' '),
    };
    this.devices.set(id, device);
    return device;
  }

  private readPort(text: string): void {
    const [, port, peer, peerPort, settings, comment = ''] = PORT_LINE.exec(text) ?? this.refuseLine('a port', text);
    if (settings !== '')
      this.refuse(`ibsim's settings of a port, here ${quoted(settings.trim())}, are not read. Remove them.`);
    // A description may hold anything, so the speed is sought after the last of them.
    const speed = /(?:^|\s)(\d+x\S+)/i.exec(comment.slice(comment.lastIndexOf('"') + 1))?.[1];
    const { id } = this.current ?? this.refuse("expected a device's line before its ports.");
    this.portLines.push({
      ids: [id, peer],
      ports: [Number(port), Number(peerPort)],
      speed: speed && speltSpeed(speed),
      place: this.place,
    });
  }

  private readPortForm(text: string): void {
    const connected = CONNECTED.exec(text);
    this.formLines++;
    if (connected === null) {
      const [, kind, , id, description] = UNCONNECTED.exec(text) ?? this.refuseLine('a port', text);
      this.note(kind, id.toLowerCase(), description);
      this.unconnectedPorts++;
      return;
    }
    const [, kind, port, guid, width, rate, peerKind, peerPort, peerGuid, description, peerDescription] = connected;
    const [id, peer] = [guid.toLowerCase(), peerGuid.toLowerCase()];
    this.note(kind, id, description);
    this.note(peerKind, peer, peerDescription);
    const ports = [Number(port), Number(peerPort)] as const;
    this.portLines.push({ ids: [id, peer], ports, speed: speltSpeed(width + rate), place: this.place });
  }
}

/** Reads the usual output, that of `ibnetdiscover -p`, or a net file of ibsim. */
export async function readDump(file: InputFile): Promise<Dump> {
  const reader = new DumpReader();
  await forEachText(file, (text, number) => reader.read(text.trim(), `${file.name}:${number}`), MOST_LINE_BYTES);
  return reader.end();
}

/** A switch's own reduction engine, which shows as an adapter. */
export function isAggregationNode({ kind, description }: Device): boolean {
  return kind === 'adapter' && /Aggregation Node/i.test(description);
}

export function isHostAdapter(device: Device): boolean {
  return device.kind === 'adapter' && !isAggregationNode(device);
}
