// What the page's modules expect as they load. Nothing may be fetched, whatever a file names.
import { internalErrors } from './errors';

if (!('navigator' in globalThis))
  Object.assign(globalThis, { navigator: { hardwareConcurrency: 1 } });

// Ids are counted, so that an input that is replayed is the same to the byte.
let ids = 0n;
crypto.getRandomValues = (array) => Object.assign(array, [++ids]);

globalThis.fetch = (address) => {
  internalErrors.push(new Error('It tried to fetch.', { cause: address }));
  return Promise.reject(new TypeError('There is no network.'));
};
