import type { JSX } from 'preact';
import { counted, formatBytes } from '../../../core/format.js';
import { ScenarioForm } from '../form/scenario-form.js';
import { problemText } from '../scenario/check.js';
import type { Draft } from '../use-draft.js';
import { YamlEditor } from './yaml-editor.js';

const MOST_LISTED = 4;

function OpenedFiles({ draft }: { draft: Draft }): JSX.Element {
  const names = [...draft.files.keys()];
  const bytes = [...draft.files.values()].reduce((sum, { size }) => sum + size, 0);
  return (
    <p class="aside">
      {counted(names.length, 'file')} ({formatBytes(bytes)}): {names.slice(0, MOST_LISTED).join(', ')}
      {names.length > MOST_LISTED && ' and more'}{' '}
      <button type="button" class="plain" onClick={draft.closeFiles}>
        Close files
      </button>
    </p>
  );
}

export function ScenarioPane({ draft, view }: { draft: Draft; view: 'form' | 'yaml' }): JSX.Element {
  const { text, data, problems, edit } = draft;
  return (
    <>
      {draft.restore && (
        <p class="aside">
          Your edits were set aside.{' '}
          <button type="button" class="plain" onClick={draft.restore}>
            Back to my edits
          </button>
        </p>
      )}
      {draft.files.size > 0 && <OpenedFiles draft={draft} />}
      <div class="editor" hidden={view !== 'form'}>
        {data ? (
          <ScenarioForm key={draft.loads} data={data} problems={problems} onEdit={edit} />
        ) : (
          <p class="description">The form returns once the YAML can be read.</p>
        )}
      </div>
      <div class="editor" hidden={view !== 'yaml'}>
        <YamlEditor text={text} problems={problems} onChange={(typed) => edit(() => typed)} />
      </div>
      <div class="problems" role="status" aria-label="Problems">
        {problems.slice(0, MOST_LISTED).map((problem) => (
          <p key={problemText(problem)}>
            {problem.offset !== undefined && `Line ${text.slice(0, problem.offset).split('\n').length}: `}
            {problemText(problem)}
          </p>
        ))}
        {problems.length > MOST_LISTED && <p>And {counted(problems.length - MOST_LISTED, 'more problem')}.</p>}
      </div>
    </>
  );
}
