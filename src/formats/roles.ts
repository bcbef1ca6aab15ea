import type { Role } from '../model/tensor';

// Only whole steps of a path count, so that a layer called `optim_head` stays a weight.
const OPTIMIZER =
  /(^|\/)((\w+_)?(optimi[sz]er|optim|opt)s?(_\w+|\d+)?)[/.]|\.optim(i[sz]er)?s?\.state\.|[/.](exp_avg|exp_avg_sq|square_avg|momentum_buffer)$/i;
const STATE =
  /(^|\/)((\w+_)?(rng|random_states?|schedulers?|scaler|sampler)(_\w+)?|callbacks|loops|training_args)(\/|$)|^(global_step|step|epoch|iteration|loss)$/i;

export function roleOf(name: string): Role {
  if (OPTIMIZER.test(name)) return 'optimizer';
  return STATE.test(name) ? 'state' : 'weight';
}
