import type { ComponentChildren, JSX } from 'preact';
import { useContext } from 'preact/hooks';
import { isGroup } from '../../../core/json.js';
import { PRESETS } from '../../../fabric/presets/all.js';
import type { Problem } from '../../../scenario/document.js';
import { KEYS_OF_KIND } from '../../../scenario/topology-schema.js';
import type { SettingsGroup } from '../scenario/check.js';
import { type Change, withChanges, withEntry } from '../scenario/edit.js';
import { type Editing, FormContext } from './context.js';
import { Entries, FAULT_LIST, WORKLOAD } from './entries.js';
import { Field } from './field.js';
import { Fields } from './fields.js';
import { findKeySchema, SCENARIO } from './keys.js';

const SECTIONS = ['version', 'description', 'cluster', 'topology', 'fabric', 'workload', 'faults'];

function groupIn(value: unknown): SettingsGroup {
  return isGroup(value) ? value : {};
}

function Section({ title, children }: { title: string; children: ComponentChildren }): JSX.Element {
  return (
    <fieldset class="section">
      <legend>{title}</legend>
      {children}
    </fieldset>
  );
}

function keysOfOtherKinds(kind: unknown): string[] {
  const own: readonly string[] = Object.entries(KEYS_OF_KIND).find(([name]) => name === (kind ?? 'clos'))?.[1] ?? [];
  return Object.values(KEYS_OF_KIND).flatMap((keys) => keys.filter((key) => !own.includes(key)));
}

function Topology({ values }: { values: SettingsGroup }): JSX.Element {
  const [{ change }, schema] = [useContext(FormContext), findKeySchema(SCENARIO, 'topology')];
  const setKind = (kind: unknown): void => {
    const strangers = [...new Set(keysOfOtherKinds(kind))].filter((key) => key in values);
    change([['topology', 'kind'], kind], ...strangers.map((key): Change => [['topology', key], undefined]));
  };
  const first = ['tiers', 'rate', 'oversubscription', 'planes', 'distance', 'hostsPerSwitch', 'shape', 'path'];
  const elsewhere = ['kind', ...keysOfOtherKinds(values.kind).filter((key) => !(key in values))];
  return (
    <Fields path={['topology']} schema={schema} values={values} first={first} elsewhere={elsewhere}>
      <Field path={['topology', 'kind']} schema={findKeySchema(schema, 'kind')} value={values.kind} onSet={setKind} />
    </Fields>
  );
}

function Fabric({ value }: { value: unknown }): JSX.Element {
  const [{ change }, schema] = [useContext(FormContext), findKeySchema(SCENARIO, 'fabric')];
  const values = isGroup(value) ? value : { preset: value };
  const description = PRESETS.get(String(values.preset ?? schema.default))?.summary;
  const preset = { ...findKeySchema(schema, 'preset'), default: schema.default, description };
  const setPreset = (name: unknown): void => change([isGroup(value) ? ['fabric', 'preset'] : ['fabric'], name]);
  return (
    <Fields path={['fabric']} schema={schema} values={values} first={['balancer']} elsewhere={['preset']}>
      <Field path={['fabric', 'preset']} schema={preset} value={values.preset} onSet={setPreset} />
    </Fields>
  );
}

interface Props {
  readonly data: SettingsGroup;
  readonly problems: readonly Problem[];
  readonly onEdit: (edit: (text: string) => string) => void;
}

export function ScenarioForm({ data, problems, onEdit }: Props): JSX.Element {
  const editing: Editing = {
    problems,
    change: (...changes) => onEdit((text) => withChanges(text, changes)),
    add: (key, entry) => onEdit((text) => withEntry(text, key, entry)),
  };
  const [cluster, clusterSchema] = [groupIn(data.cluster), findKeySchema(SCENARIO, 'cluster')];
  return (
    <FormContext.Provider value={editing}>
      {typeof data.description === 'string' && <p class="description">{data.description}</p>}
      <Section title="Cluster">
        <Fields
          path={['cluster']}
          schema={clusterSchema}
          values={cluster}
          first={['accelerators', 'preset']}
          elsewhere={['scaleUp']}
        />
      </Section>
      <Section title="Workload">
        <Entries list={WORKLOAD} value={data.workload} />
      </Section>
      <Section title="Fabric">
        <Fabric value={data.fabric} />
      </Section>
      <Section title="Topology">
        <Topology values={groupIn(data.topology)} />
      </Section>
      <Section title="Faults">
        <Entries list={FAULT_LIST} value={data.faults} />
      </Section>
      <Section title="Scale-up network">
        <Fields
          path={['cluster', 'scaleUp']}
          schema={{ ...findKeySchema(clusterSchema, 'scaleUp'), required: [] }}
          values={groupIn(cluster.scaleUp)}
          first={['fabric', 'domain']}
        />
      </Section>
      <Section title="Simulation">
        <Fields path={[]} schema={SCENARIO} values={data} first={['seed', 'fidelity']} elsewhere={SECTIONS} />
      </Section>
    </FormContext.Provider>
  );
}
