import { toJson } from '../core/json.js';
import { scenarioJsonSchema, scenarioReference } from '../scenario/reference.js';
import { print } from './terminal.js';

export function schemaCommand({ markdown }: { markdown?: boolean }): void {
  print(markdown ? scenarioReference() : toJson(scenarioJsonSchema()));
}
