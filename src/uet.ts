// What is exported here must keep working: see docs/library.md.
export { InputError } from './core/errors.js';
export type { CollectiveOptions, Group, GroupAlgorithm, GroupOptions } from './live/collective/group.js';
export { joinGroup } from './live/collective/group.js';
export type { Counters } from './live/counters.js';
export type { AccessOptions, AtomicOptions, Delivery, Endpoint, ReceiveOptions, SendOptions } from './live/endpoint.js';
export { openEndpoint } from './live/endpoint.js';
export type { TransportErrorCode } from './live/errors.js';
export { TransportError } from './live/errors.js';
export type { EndpointOptions } from './live/options.js';
export type { AtomicDatatype, AtomicOperation, AtomicValue } from './live/semantics/atomic-requests.js';
export type { Message } from './live/semantics/mailbox.js';
export type { AccessRight, MemoryRegion, RegionOptions, RemoteMemory } from './live/semantics/regions.js';
export type { PathOptions, SwitchOptions } from './live/switch/options.js';
export type { SoftwareSwitch, SwitchCounters } from './live/switch/software-switch.js';
export { openSwitch } from './live/switch/software-switch.js';
