import { parseTimePs } from '../../core/units.js';
import { mechanism } from '../mechanism.js';
import { packetGapPs } from '../scales.js';
import { assumed, off } from '../sources.js';

/** A NIC's own delays and packet rate. */
export const nic = mechanism('nic', 'network', {
  settings: ({ packetRate, time }) => ({
    sendDelay: time.describe('From posting a message until the NIC can send it.'),
    receiveDelay: time.describe('From the NIC holding the last byte, or its ACK, until the host knows.'),
    packetRate: packetRate.describe('In each direction.'),
  }),
  defaults: {
    packetRate: off('unlimited'),
    sendDelay: assumed('0ns', 'an ideal host'),
    receiveDelay: assumed('0ns', 'an ideal host'),
  },
  isInUse: () => true,
  modelledByFlows: ['sendDelay', 'receiveDelay', 'packetRate'],
  coupling: () => 'none',
  derive: ({ nic }) => ({
    nicPacketGapPs: packetGapPs(nic.packetRate),
    sendDelayPs: parseTimePs(nic.sendDelay),
    receiveDelayPs: parseTimePs(nic.receiveDelay),
  }),
});
