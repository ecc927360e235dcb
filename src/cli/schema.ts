import { scenarioJsonSchema, scenarioReference } from '../scenario/reference.js';
import { print, toJson } from './terminal.js';

export function schemaCommand({ markdown }: { markdown?: boolean }): void {
  print(markdown ? scenarioReference() : toJson(scenarioJsonSchema()));
}
