import type { JSX } from 'preact';
import type { Reproduction } from '../../report/model/parts.js';
import { save } from './save.js';

export function ReproductionView({ title, file, command, yaml, isWhole, note }: Reproduction): JSX.Element {
  return (
    <>
      {title && <h3>{title}</h3>}
      <pre>{command}</pre>
      <p class={isWhole ? 'caption' : 'notice warning'}>
        {note}{' '}
        {isWhole && (
          <button type="button" onClick={() => save(file, 'application/yaml', yaml)}>
            Download {file}
          </button>
        )}
      </p>
      <pre>{yaml}</pre>
    </>
  );
}
