// What the views may know of a checkpoint's model.
export { modelTensors } from '../../catalog/architecture/architecture';
export { cardOf, type ModelCard } from '../../catalog/architecture/card';
export { attentionOf, type AttentionLayer } from '../../catalog/architecture/attention';
export { meaningsOf, vocabularyIn } from '../../catalog/architecture/axes';
