import type { JSX } from 'preact';
import { errorMessage } from '../../../core/errors.js';
import { pageHtml } from '../../../report/html.js';
import { save } from '../../report/save.js';
import type { WorkerOutcome } from '../engine/messages.js';
import type { Studio } from '../use-studio.js';

const JSON_TYPE = 'application/json';

export function Downloads({ outcome, notify }: { outcome: WorkerOutcome; notify: Studio['notify'] }): JSX.Element {
  const { report, json, perfetto } = outcome;
  const saveReport = async (): Promise<void> => {
    try {
      save('report.html', 'text/html', pageHtml(report, await (await fetch('report-code.json')).json()));
    } catch (error) {
      notify({ text: `Not downloaded: ${errorMessage(error)}. Is the studio's server still running?`, isError: true });
    }
  };
  return (
    <fieldset class="downloads" aria-label="Download">
      <span class="hint">Download</span>
      <button type="button" class="plain" onClick={saveReport}>
        Report
      </button>
      <button type="button" class="plain" onClick={() => save(json.name, JSON_TYPE, json.text)}>
        JSON
      </button>
      {perfetto && (
        <button type="button" class="plain" onClick={() => save('perfetto.json', JSON_TYPE, perfetto)}>
          Perfetto
        </button>
      )}
    </fieldset>
  );
}
