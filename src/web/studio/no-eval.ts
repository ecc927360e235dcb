// The page's policy forbids eval, which zod would try. This must run before any schema is made.
import { config } from 'zod';

config({ jitless: true });
