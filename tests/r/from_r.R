# Runs docs/r.md, then checks what crosses between R and Python. `make r` starts it in the
# project's root, with RETICULATE_PYTHON naming the Python that has wassa_tf.

page <- paste(readLines("docs/r.md"), collapse = "\n")
blocks <- regmatches(page, gregexpr("(?s)(?<!-->)\n```r\n\\K.*?(?=```)", page, perl = TRUE))[[1]]
stopifnot(length(blocks) > 0)
eval(parse(text = sub('reticulate::use_virtualenv("wassa")', "", blocks, fixed = TRUE)))
stopifnot(
  nobs(fit) == nrow(study),
  is.numeric(results$empathy$contrasts[[1]]$interval),
  haven::is.labelled(scored$gender)
)

# Every column comes back as it went, and ours are R's own types.
sent <- data.frame(
  essay = c("The café closed, and I feel so sorry for them.", NA, "It was their own fault."),
  arm = factor(c("b", NA, "a"), levels = c("b", "a", "unused")),
  dose = ordered(c("low", "high", "low"), levels = c("low", "high")),
  age = c(31L, NA, 40L),
  rating = c(1.5, NA, 7),
  row.names = c("x", "y", "z")
)
back <- model$predict(sent)
stopifnot(
  identical(as.list(back)[names(sent)], as.list(sent)[names(sent)]),
  identical(rownames(back), rownames(sent)),
  all(vapply(back, is.atomic, TRUE)),
  identical(back$pred_empathy[2], NA_real_),
  identical(back$pred_note_codes, c("", "no_words", ""))
)

# However the essays come, they get the same scores.
essays <- sent$essay
for (given in list(essays, factor(essays), haven::labelled(essays), data.frame(q = factor(essays)))) {
  stopifnot(all.equal(model$predict(given)$pred_empathy, back$pred_empathy, tolerance = 1e-3))
}
for (given in list(essays[1], list(essay = essays[1], id = 1), sent[1, ])) {
  stopifnot(all.equal(model$predict(given)$pred_empathy, back$pred_empathy[1], tolerance = 1e-3))
}
stopifnot(nrow(model$embed(essays)) == 3)

# An integer NA is missing, and a label names its group.
scored$age[1:10] <- NA
difference <- function(data) {
  both <- list(gender = c("Male", "Female"))
  results <- wassa$compare(haven::as_factor(data), "gender", controls = "age", where = both)
  results$empathy$contrasts[[1]]$difference
}
stopifnot(is.integer(scored$age), all.equal(difference(scored), difference(scored[-(1:10), ])))

# R's numbers are doubles, even where a whole number is meant.
own <- wassa$train(
  haven::zap_labels(study)[1:51, ], "empathy",
  system = "fast", seed = 1, max_tokens = 128, scale = c(1, 7), behaviour = FALSE, out = tempfile()
)
stopifnot(is.list(wassa$evaluate(haven::zap_labels(study)[52:99, ], model = own)$empathy))
cat("All of it ran.\n")
