import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { PRESETS, SCALE_UP_PRESETS } from '../../../fabric/presets/all.js';
import type { Rivals, Studio } from '../use-studio.js';

function RivalChoice({ rivals, onChange }: { rivals: Rivals; onChange: (rivals: Rivals) => void }): JSX.Element {
  const [{ fabrics, seeds }, fold] = [rivals, useRef<HTMLDetailsElement>(null)];
  const isPreset = (name: string): boolean => PRESETS.has(name) || SCALE_UP_PRESETS.has(name);
  const setFabrics = (names: string[]): void => onChange({ seeds, fabrics: [...new Set(names)].filter(Boolean) });
  const toggle = (name: string): void =>
    setFabrics(fabrics.includes(name) ? fabrics.filter((other) => other !== name) : [...fabrics, name]);
  const [typed, setTyped] = useState<string>();
  const setVariants = (list: string): void => {
    setFabrics([...fabrics.filter(isPreset), ...list.split(',').map((name) => name.trim())]);
    setTyped(undefined);
  };
  const closeOnEscape = ({ key }: KeyboardEvent): void => {
    if (key !== 'Escape') return;
    fold.current?.removeAttribute('open');
    fold.current?.querySelector('summary')?.focus();
  };
  useEffect(() => {
    const closeIfOutside = ({ target }: Event): void => {
      if (!fold.current?.contains(target as Node)) fold.current?.removeAttribute('open');
    };
    for (const type of ['pointerdown', 'focusin']) addEventListener(type, closeIfOutside);
  }, []);
  return (
    <details class="rivals" ref={fold} onKeyDown={closeOnEscape}>
      <summary>
        <span class="unseen">Fabrics to compare: </span>
        {fabrics.join(', ') || 'no fabrics'} · {seeds} {seeds === '1' ? 'seed' : 'seeds'}
      </summary>
      <div class="rivals-panel">
        {Object.entries({ 'Scale-out fabrics': PRESETS, 'Scale-up fabrics': SCALE_UP_PRESETS }).map(
          ([title, presets]) => (
            <fieldset key={title}>
              <legend>{title}</legend>
              {[...presets].map(([name, { summary }]) => (
                <label key={name} class="chip" title={summary}>
                  <input type="checkbox" checked={fabrics.includes(name)} onChange={() => toggle(name)} />
                  {name}
                </label>
              ))}
            </fieldset>
          ),
        )}
        <div class="fields">
          <label class="field">
            <span>Variants</span>
            <input
              type="text"
              placeholder="uec:balancer=reps, sue+uec"
              value={typed ?? fabrics.filter((name) => !isPreset(name)).join(', ')}
              onInput={(event) => setTyped(event.currentTarget.value)}
              onChange={(event) => setVariants(event.currentTarget.value)}
            />
          </label>
          <label class="field">
            <span>Seeds</span>
            <input
              type="number"
              min={1}
              value={seeds}
              onInput={(event) => onChange({ fabrics, seeds: event.currentTarget.value })}
            />
          </label>
        </div>
      </div>
    </details>
  );
}

export function RunBar({ studio }: { studio: Studio }): JSX.Element {
  const [{ activity, draft }, bar] = [studio, useRef<HTMLElement>(null)];
  const cancel = (): void => {
    studio.cancel();
    bar.current?.querySelector('button')?.focus();
  };
  return (
    <section class="run-bar" aria-label="Running" ref={bar}>
      <button type="button" class="primary" title="Ctrl+Enter" onClick={studio.run}>
        {draft.data?.plan === undefined ? 'Run' : 'Plan'}
      </button>
      <button type="button" onClick={studio.compare}>
        Compare
      </button>
      <RivalChoice rivals={studio.rivals} onChange={studio.setRivals} />
      {activity && (
        <div class="activity">
          {activity.doneShare === undefined ? (
            <progress key="unknown" aria-label="Progress" />
          ) : (
            <progress key="known" aria-label="Progress" value={activity.doneShare} />
          )}
          <span>{activity.words}</span>
          <button type="button" onClick={cancel}>
            Cancel
          </button>
        </div>
      )}
    </section>
  );
}
