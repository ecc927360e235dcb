// fabriclab run incast --plugin examples/aimd-plugin.js --set fabric.congestion=aimd --set fabric.balancer=round-robin

/** A packet more each round trip; on a mark or a loss, a cut, but only one in each round trip. */
function aimd({ initialWindowBytes, packetBytes, baseRttPs, parameters }) {
  const keptShare = Number(parameters.keptShare ?? 0.5);
  let nextCutPs = 0;
  const controller = {
    windowBytes: initialWindowBytes,
    rateGbps: Infinity,
    onAck(feedback) {
      if (feedback.marked) cut(feedback);
      else controller.windowBytes += (packetBytes * feedback.bytes) / controller.windowBytes;
    },
    onNack: cut,
    onTimeout: cut,
  };
  function cut({ nowPs }) {
    if (nowPs < nextCutPs) return;
    nextCutPs = nowPs + baseRttPs;
    controller.windowBytes = Math.max(packetBytes, controller.windowBytes * keptShare);
  }
  return controller;
}

function roundRobin({ entropyValues, random }) {
  let count = random.below(entropyValues);
  return { nextEntropy: () => count++ % entropyValues };
}

/** @type {import('fabriclab').Plugin} */
export default { congestion: { aimd }, balancers: { 'round-robin': roundRobin } };
