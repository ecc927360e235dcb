import type { JSX } from 'preact';
import { useContext, useEffect, useId, useState } from 'preact/hooks';
import { parse, stringify } from 'yaml';
import { formatKeyPath, type KeyPath } from '../../../core/errors.js';
import { isGroup } from '../../../core/json.js';
import type { KeySchema } from '../../../scenario/json-schema.js';
import { FormContext, isUnder } from './context.js';
import { formatHelp, formatLabel, listChoices, listSuggestions } from './keys.js';

/** A longer value is left to the YAML. */
const MOST_LETTERS = 200;

function formatValue(value: unknown): string {
  if (typeof value !== 'object' || value === null) return String(value ?? '');
  return stringify(value, { collectionStyle: 'flow', flowCollectionPadding: false, lineWidth: 0 }).trim();
}

/** What is not a number, a list or a group stays text, for the schema to judge. */
function valueIn(typed: string, { type }: KeySchema): unknown {
  const text = typed.trim();
  if (type === 'string' || text === '') return text || undefined;
  try {
    const value: unknown = parse(type === 'array' && text[0] !== '[' ? `[${text}]` : text, { logLevel: 'error' });
    return value === null || typeof value === 'string' || (isGroup(value) && text[0] !== '{') ? text : value;
  } catch {
    return text;
  }
}

interface Props {
  readonly path: KeyPath;
  readonly schema: KeySchema;
  readonly value: unknown;
  readonly isRequired?: boolean;
  /** In place of setting the key alone. */
  readonly onSet?: (value: unknown) => void;
}

export function Field({ path, schema, value, isRequired, onSet }: Props): JSX.Element {
  const [id, { problems, change }] = [useId(), useContext(FormContext)];
  // What is being typed stays as it is, though `1.` reads back as 1.
  const [typed, setTyped] = useState<string>();
  const set = onSet ?? ((next: unknown): void => change([path, next]));
  const own = problems.filter((problem) => isUnder(problem.path, path));
  const [text, usual, suggestions] = [formatValue(value), formatValue(schema.default), listSuggestions(schema)];
  const choices = typeof value === 'object' && value !== null ? undefined : listChoices(schema);
  const isLong = typed === undefined && (text.length > MOST_LETTERS || text.includes('\n'));
  // The list of problems grows over the foot of the form.
  useEffect(() => {
    if (own.length > 0 && document.activeElement?.id === id)
      document.activeElement.parentElement?.scrollIntoView({ block: 'nearest' });
  }, [own.length]);
  const shared = { id, name: formatKeyPath(path), 'aria-invalid': own.length > 0, 'aria-describedby': `${id}-notes` };
  return (
    <div class="field">
      <label for={id}>{formatLabel(String(path.at(-1)))}</label>
      {choices ? (
        <select
          {...shared}
          value={text}
          onChange={({ currentTarget }) => set(choices.find((choice) => String(choice) === currentTarget.value))}
        >
          {(!isRequired || text === '') && <option value="">{usual ? `${usual} (default)` : 'not set'}</option>}
          {[...new Set([...choices.map(String), text])].filter(Boolean).map((choice) => (
            <option key={choice}>{choice}</option>
          ))}
        </select>
      ) : (
        <input
          {...shared}
          type="text"
          autocomplete="off"
          autocapitalize="off"
          spellcheck={false}
          list={suggestions.length > 0 ? `${id}-list` : undefined}
          readOnly={isLong}
          placeholder={isLong ? 'see the YAML' : usual || (isRequired ? 'required' : 'not set')}
          value={isLong ? '' : (typed ?? text)}
          onInput={({ currentTarget }) => {
            setTyped(currentTarget.value);
            // An empty field may only be on its way to another value, and the key should keep its place.
            if (currentTarget.value.trim() !== '') set(valueIn(currentTarget.value, schema));
          }}
          onChange={({ currentTarget }) => currentTarget.value.trim() === '' && set(undefined)}
          onBlur={() => setTyped(undefined)}
        />
      )}
      {suggestions.length > 0 && !choices && (
        <datalist id={`${id}-list`}>
          {suggestions.map((name) => (
            <option key={name} value={name} />
          ))}
        </datalist>
      )}
      <div id={`${id}-notes`} class="field-notes">
        {own.map(({ message }) => (
          <p key={message} class="problem">
            {message}
          </p>
        ))}
        {own.length === 0 && formatHelp(schema) && (
          <p class="help" title={formatHelp(schema)}>
            {formatHelp(schema)}
          </p>
        )}
      </div>
    </div>
  );
}
