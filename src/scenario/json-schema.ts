import * as z from 'zod';

export interface KeySchema {
  readonly type?: string | readonly string[];
  readonly properties?: Readonly<Record<string, KeySchema>>;
  readonly required?: readonly string[];
  readonly items?: KeySchema;
  readonly anyOf?: readonly KeySchema[];
  readonly oneOf?: readonly KeySchema[];
  readonly enum?: readonly (string | boolean)[];
  readonly const?: string;
  readonly default?: unknown;
  readonly description?: string;
  readonly expected?: string;
}

export function toKeySchema(schema: z.ZodType): KeySchema {
  return z.toJSONSchema(schema, { io: 'input' }) as KeySchema;
}

/** The form of a key that is a group, where it may also be a name. */
export function findGroupSchema(schema: KeySchema): KeySchema {
  return schema.anyOf?.find(({ properties }) => properties) ?? schema;
}
