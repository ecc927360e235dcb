import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    maxWorkers: '100%',
    maxConcurrency: 2,
    // Files share a process, as compiling the engine costs more than most of their runs. So a module that tests import
    // is loaded once, and must not register hooks as it loads.
    isolate: false,
    // Only guards against hangs: no test asserts a time.
    testTimeout: 240_000,
    hookTimeout: 240_000,
    // Simulations run the bundle as users do. Vitest's own loader would slow them tenfold.
    server: { deps: { external: [/\/dist\//] } },
  },
});
