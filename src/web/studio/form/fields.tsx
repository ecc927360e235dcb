import type { ComponentChildren, JSX } from 'preact';
import { useContext, useState } from 'preact/hooks';
import type { KeyPath } from '../../../core/errors.js';
import { findGroupSchema, type KeySchema } from '../../../scenario/json-schema.js';
import { problemText, type SettingsGroup } from '../scenario/check.js';
import { FormContext, isUnder } from './context.js';
import { Field } from './field.js';

interface Props {
  readonly path: KeyPath;
  readonly schema: KeySchema;
  readonly values: SettingsGroup;
  /** The keys that matter most. Those that are set or required join them, and the rest are folded away. */
  readonly first: readonly string[];
  /** Keys that are shown elsewhere, such as in `children`. */
  readonly elsewhere?: readonly string[];
  readonly children?: ComponentChildren;
}

/** The fields of one group of keys, and the problems that belong to none of them. */
export function Fields({ path, schema, values, first, elsewhere = [], children }: Props): JSX.Element {
  const { problems } = useContext(FormContext);
  const { properties = {}, required = [] } = findGroupSchema(schema);
  const keys = Object.keys(properties).filter((key) => !elsewhere.includes(key));
  const isAtIssue = (key: string): boolean => problems.some((problem) => isUnder(problem.path, [...path, key]));
  const isSet = (key: string): boolean => key in values || isAtIssue(key);
  // While the fold is open its keys stay in it, or a field would jump away as it is typed in.
  const [unfolded, setUnfolded] = useState<readonly string[]>();
  const isFolded = (key: string): boolean =>
    !first.includes(key) && !required.includes(key) && (unfolded ? unfolded.includes(key) : !isSet(key));
  const folded = keys.filter((key) => isFolded(key) && !findGroupSchema(properties[key]).properties);
  const shown = new Set([...first.filter((key) => keys.includes(key)), ...keys.filter((key) => !isFolded(key))]);
  const strays = problems.filter(
    (problem) => isUnder(problem.path, path) && !Object.hasOwn(properties, problem.path[path.length]),
  );
  const fieldOf = (key: string): JSX.Element => (
    <Field
      key={key}
      path={[...path, key]}
      schema={properties[key]}
      value={values[key]}
      isRequired={required.includes(key)}
    />
  );
  return (
    <>
      {strays.map((problem) => (
        <p key={problem.message} class="problem">
          {problemText({ ...problem, path: problem.path.slice(path.length) })}
        </p>
      ))}
      <div class="fields">
        {children}
        {[...shown].map(fieldOf)}
      </div>
      {folded.length > 0 && (
        <details
          class="more"
          onToggle={({ currentTarget }) => setUnfolded(currentTarget.open ? keys.filter(isFolded) : undefined)}
        >
          <summary>More settings</summary>
          {unfolded && <div class="fields">{folded.map(fieldOf)}</div>}
        </details>
      )}
    </>
  );
}
