"""What keeps the fits accurate and fast. Read chapter 12 first; nothing here is public.

Regression: `design` shifts the data, `products` or else `factorisation` finds R, and `refinement`
corrects the weights, with `residuals` and `error_free`. `row_space` serves dependent columns,
`dual` and `dual_spectrum` wide data, and `leave_one_out` the ridge path.

Classifiers: start at `maximum_likelihood`. `coordinates` conditions the data, and `approach`
climbs the `likelihood`, with `hessians` and `conjugate_gradients`. `confirmation` then accepts
the result, or has `separation` prove that there is none.

Both use `blocks` and `cholesky`. Markov chains have `state_elimination`.
"""
