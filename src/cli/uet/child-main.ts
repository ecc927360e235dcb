import { once } from 'node:events';
import { errorMessage } from '../../core/errors.js';
import { openEndpoint } from '../../live/endpoint.js';
import { openSwitch } from '../../live/switch/software-switch.js';
import { checkedSum } from '../../live/tools/checked-sum.js';
import { servePerf } from '../../live/tools/perf-server.js';
import type { ChildJob } from './child.js';

async function nextMessage<Message>(): Promise<Message> {
  return (await once(process, 'message'))[0];
}

async function work(job: ChildJob): Promise<void> {
  if (job.kind === 'switch') {
    process.send?.({ answer: (await openSwitch(job.options)).address });
    return;
  }
  const endpoint = await openEndpoint(job.options);
  process.send?.({ answer: endpoint.address });
  if (job.kind === 'perf-server') await servePerf(endpoint);
  else process.send?.({ answer: await checkedSum(endpoint, await nextMessage<string[]>(), job.task) });
}

// Ctrl-C reaches the parent too, which says what there is to say.
process.on('SIGINT', () => undefined).on('disconnect', () => process.exit());
await work(await nextMessage<ChildJob>()).catch((error) => process.send?.({ failure: errorMessage(error) }));
