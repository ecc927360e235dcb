import { isIPv4 } from 'node:net';
import { InputError } from '../core/errors.js';
import { UET_PORT } from '../protocol/wire/packet.js';

/** An IPv4 address and a UDP port. */
export interface Place {
  readonly host: string;
  /** The host's 32 bits. */
  readonly ip: number;
  readonly port: number;
}

/** A peer, and the switch through which it is reached, if any. */
export interface SourceRoute extends Place {
  readonly via: Place | undefined;
}

const LOOPBACK = '127.0.0.1';
const FIRST_MULTICAST_BYTE = 224;

export function parseIp(host: string): number {
  return host.split('.').reduce((ip, byte) => (ip << 8) | Number(byte), 0);
}

export function formatIp(ip: number): string {
  return `${ip >>> 24}.${(ip >>> 16) & 0xff}.${(ip >>> 8) & 0xff}.${ip & 0xff}`;
}

export function formatAddress({ host, port }: Place): string {
  return `${host}:${port}`;
}

export function isLoopback(ip: number): boolean {
  return ip >>> 24 === 127;
}

export function isOneHost(ip: number): boolean {
  return ip >>> 24 !== 0 && ip >>> 24 < FIRST_MULTICAST_BYTE;
}

export function isSamePlace(left: Place, right: Place): boolean {
  return left.ip === right.ip && left.port === right.port;
}

/** `HOST:PORT`, `HOST` for UET's own port, or `:PORT` for loopback. */
export function parsePlace(address: string, leastPort = 1): Place {
  const [, name, digits = UET_PORT] =
    /^([^:]*)(?::(\d{1,5}))?$/.exec(typeof address === 'string' && address ? address : '::') ?? [];
  const [host, port] = [name === '' || name === 'localhost' ? LOOPBACK : name, Number(digits)];
  if (!isIPv4(host) || port < leastPort || port > 0xffff)
    throw new InputError(`expected an IPv4 address and a port, such as ${LOOPBACK}:${UET_PORT}; got "${address}".`);
  const ip = parseIp(host);
  if (!isOneHost(ip))
    throw new InputError(
      `expected the address of one interface, since every packet's check covers it; got "${address}".`,
    );
  return { host, ip, port };
}
