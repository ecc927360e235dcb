import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    maxWorkers: '100%',
    maxConcurrency: 2,
    // Only a guard against hangs: no test asserts a time.
    testTimeout: 240_000,
    // Simulations run the bundle as users do. Vitest's own loader would slow them tenfold.
    server: { deps: { external: [/\/dist\//] } },
  },
});
