"""Look inside a trained model: diagnoses, explanations, traces, and what its layers have learned."""
