import { choiceParam, textParam } from '../../state/param-kinds';

export const CUT = textParam('rank', null);
export const ORDER = choiceParam('rank-order', ['largest', 'smallest']);
