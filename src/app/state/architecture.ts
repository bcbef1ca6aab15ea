// What the views may know of a checkpoint's model.
export { modelTensors } from '../../catalog/architecture/architecture';
export { cardOf, type ModelCard } from '../../catalog/architecture/card';
