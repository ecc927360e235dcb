// Compiled, and never run. Were a type `any`, the mistake in its line would pass, and the compiler would say so.
import { compare, type RunResult, run } from 'fabriclab';
import { type Endpoint, openEndpoint } from 'fabriclab/uet';

declare const result: RunResult;
declare const endpoint: Endpoint;
const { cluster, workload } = result.scenario;

// @ts-expect-error: a scenario needs a workload
run({ cluster });
// @ts-expect-error: no such kind
run({ cluster, workload: { kind: 'permutations', size: '2MB' } });
// @ts-expect-error: no such key
run({ cluster, workload, topology: { tires: 2 } });
// @ts-expect-error: no such kind of link
run({ cluster, workload, fabric: { link: 'leaky' } });
// @ts-expect-error: no such metric
compare({ cluster, workload }, ['uec', 'roce'], { metric: 'best' });
// @ts-expect-error: it is left out of a run that is not complete
result.finishUs satisfies number;
// @ts-expect-error: a number
result.training?.stepS satisfies string | undefined;
// @ts-expect-error: a number
result.scenario.seed satisfies string;

// @ts-expect-error: no such control
openEndpoint({ congestion: 'dcqcn' });
// @ts-expect-error: a message is bytes
endpoint.send(endpoint.address, 'hello');
// @ts-expect-error: 64 bits are a bigint
endpoint.fetchAtomic({ address: endpoint.address, key: 1 }, 0, 'sum', 'int64', 1);
