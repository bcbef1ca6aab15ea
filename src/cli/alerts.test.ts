import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { FIXTURES } from '../../test/support/fixtures';
import { localPool } from '../../test/support/session';
import { Session } from '../engine/session';
import { Alerts } from './alerts';
import { filesAt } from './files';
import { say } from './terminal';
import { QUIET_MS, Watcher } from './watcher';

vi.mock('./terminal');

/** Plays again the saves of a Trainer that keeps three. Its loss blows up after step 100. */
function replaying({ best = 0, isLimitKnown = true } = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'ckptscope-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const session = new Session(localPool());
  const [watcher, alerts] = [new Watcher(session), new Alerts()];
  let nowMs = 0;
  /** Gives what the terminal says after this save. */
  return async function save(step: number, deleted?: number) {
    const path = join(folder, `checkpoint-${step}`);
    cpSync(join(FIXTURES, `trainer-rotating/checkpoint-${step}`), path, { recursive: true });
    if (!isLimitKnown) rmSync(join(path, 'training_args.bin'));
    const statePath = join(path, 'trainer_state.json');
    const state = JSON.parse(readFileSync(statePath, 'utf8'));
    if (best && best <= step) state.best_model_checkpoint = `run/checkpoint-${best}`;
    writeFileSync(statePath, JSON.stringify(state));
    if (deleted) rmSync(join(folder, `checkpoint-${deleted}`), { recursive: true });
    vi.mocked(say).mockClear();
    for (const _ of [1, 2]) await watcher.look(await filesAt([folder]), (nowMs += QUIET_MS));
    for (const _ of [1, 2]) alerts.tell(await session.scan());
    return vi.mocked(say).mock.calls.flat().join('\n');
  };
}

const AT_RISK = /warning: Go back to step 100\. .*next save may delete it: copy it now/;

test.each([true, false])(
  'the last good checkpoint is told of before and after it is rotated out (limit known: %s)',
  async (isLimitKnown) => {
    const save = replaying({ isLimitKnown });
    for (const step of [60, 80, 100]) expect(await save(step)).toBe('');
    const blown = await save(120, 60);
    expect(blown).toMatch(/error: The loss left its course.*Go back to step 100/);
    expect(blown).not.toContain('copy it now');
    expect((await save(140, 80)).split('\n')).toEqual([expect.stringMatching(AT_RISK)]);
    expect(await save(160, 100)).toMatch(
      /warning: No checkpoint here is sound.*step 100, has been/,
    );
  },
);

test("the Trainer's limit gives the warning before anything was seen to go", async () => {
  const save = replaying();
  await save(100);
  expect(await save(120)).not.toContain('copy it now');
  expect(await save(140)).toMatch(AT_RISK);
});

test("the Trainer's best is spared, and is the advice once a better one is gone", async () => {
  const save = replaying({ best: 80 });
  for (const step of [60, 80, 100]) await save(step);
  expect(await save(120, 60)).toMatch(AT_RISK);
  const later = await save(140, 100);
  expect(later).toMatch(/warning: Go back to step 80\. The last good one, step 100, has been/);
  expect(later).not.toContain('copy it now');
  expect(await save(160, 120)).toBe('');
});
