import { useRef, useState } from 'preact/hooks';
import type { Supervision } from './engine/client.js';
import type { Activity } from './engine/messages.js';

interface Task {
  /** Set while work is under way. */
  readonly activity?: Activity;
  /** Ends any earlier work. Gives nothing if this is ended in turn. */
  start<Value>(words: string, work: (supervision: Supervision) => Promise<Value>): Promise<Value | undefined>;
  cancel(): void;
}

/** One piece of work at a time. */
export function useTask(): Task {
  const [activity, setActivity] = useState<Activity>();
  const current = useRef<AbortController | undefined>(undefined);
  return {
    activity,
    cancel: () => current.current?.abort(),
    start: async (words, work) => {
      current.current?.abort();
      const own = new AbortController();
      current.current = own;
      setActivity({ words });
      try {
        return await work({ signal: own.signal, onActivity: setActivity });
      } catch (error) {
        if (own.signal.aborted) return undefined;
        throw error;
      } finally {
        if (current.current === own) setActivity(undefined);
      }
    },
  };
}
