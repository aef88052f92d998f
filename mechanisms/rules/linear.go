package rules

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

const (
	// maxSlopes keeps a model short enough to read.
	maxSlopes = 3
	// A model is fitted to at most so many episodes, and needs so many.
	mostFitted, leastFitted = 5000, 30
	// A slope must lower the held-out squared error by this share, and by that many standard errors.
	leastSaving, leastCertainty = 0.02, 2
)

// Linear predicts a reward from a few numbers.
type Linear struct {
	Intercept float64 `json:"intercept"`
	Slopes    []Slope `json:"slopes"`
	// Error and ConstantError are the root-mean-square errors of the model and of a constant, with each episode held out in turn.
	Error         float64 `json:"error"`
	ConstantError float64 `json:"constant_error"`
}

// Slope is the reward for each unit of an input.
type Slope struct {
	Name string  `json:"name"`
	Per  float64 `json:"per"`
}

// At returns the prediction, or NaN if an input is missing.
func (l *Linear) At(s Situation) float64 {
	reward := l.Intercept
	for _, slope := range l.Slopes {
		reward += slope.Per * input{slope.Name, true}.in(s).Number
	}
	return reward
}

// String reads as "about 0.2 + 1.5 × grip, which errs by 0.1 and not 0.4".
func (l *Linear) String() string {
	terms := []string{fmt.Sprintf("about %.4g", l.Intercept)}
	for _, slope := range l.Slopes {
		sign := "+"
		if slope.Per < 0 {
			sign = "-"
		}
		terms = append(terms, fmt.Sprintf("%s %.4g × %s", sign, math.Abs(slope.Per), shown(slope.Name)))
	}
	return strings.Join(terms, " ") + fmt.Sprintf(", which errs by %.2g and not %.2g", l.Error, l.ConstantError)
}

// regressor is an input over some episodes, standardised. A missing value is at the mean.
type regressor struct {
	name        string
	mean, scale float64
	values      []float64
}

// regression is a weighted least-squares fit.
type regression struct {
	regressors   []regressor
	coefficients mat.VecDense // the constant's comes last
	losses       []float64    // each episode's squared error when it is held out
	loss         float64
}

// linear adds inputs to a constant for as long as that measures better, and returns nil if none does.
func (h *History) linear(episodes []int) *Linear {
	if len(episodes) < leastFitted {
		return nil
	}
	episodes = thin(episodes, mostFitted)
	rewards, weights := make([]float64, len(episodes)), make([]float64, len(episodes))
	for row, i := range episodes {
		rewards[row], weights[row] = h.reward[i], h.weight[i]
	}
	if slices.Min(rewards) == slices.Max(rewards) {
		return nil
	}
	constant, candidates := regress(nil, rewards, weights), h.regressors(episodes)
	fit := constant
	for fit != nil && len(fit.regressors) < maxSlopes {
		best := fit
		for _, r := range candidates {
			if next := regress(append(slices.Clip(fit.regressors), r), rewards, weights); next != nil && next.loss < best.loss {
				best = next
			}
		}
		if !best.beats(fit, weights) {
			break
		}
		fit = best
	}
	if fit == constant {
		return nil
	}
	model := &Linear{Intercept: fit.coefficients.AtVec(len(fit.regressors)), Error: math.Sqrt(fit.loss), ConstantError: math.Sqrt(constant.loss)}
	for j, r := range fit.regressors {
		per := fit.coefficients.AtVec(j) / r.scale
		model.Slopes, model.Intercept = append(model.Slopes, Slope{r.name, per}), model.Intercept-per*r.mean
	}
	return model
}

// thin returns at most n of some items, evenly spaced.
func thin(items []int, n int) []int {
	kept := make([]int, min(n, len(items)))
	for i := range kept {
		kept[i] = items[int64(i)*int64(len(items))/int64(len(kept))]
	}
	return kept
}

func (h *History) regressors(episodes []int) (regressors []regressor) {
	for _, s := range h.series {
		var m moments
		for _, i := range episodes {
			if v := s.at(i); s.Numeric && v.known() {
				m.add(v.Number, h.weight[i])
			}
		}
		r := regressor{s.Name, m.mean, math.Sqrt(m.variance()), make([]float64, len(episodes))}
		if r.scale < 1/maxMagnitude {
			continue
		}
		for row, i := range episodes {
			if v := s.at(i); v.known() {
				r.values[row] = (v.Number - r.mean) / r.scale
			}
		}
		regressors = append(regressors, r)
	}
	return regressors
}

// regress returns nil if the regressors depend on one another, or one episode alone settles a coefficient.
func regress(regressors []regressor, rewards, weights []float64) *regression {
	const worstCondition = 1e10
	n, k := len(rewards), len(regressors)+1
	x, y := mat.NewDense(n, k, nil), mat.NewVecDense(n, nil)
	for row, w := range weights {
		root := math.Sqrt(w)
		for j, r := range regressors {
			x.Set(row, j, root*r.values[row])
		}
		x.Set(row, k-1, root)
		y.SetVec(row, root*rewards[row])
	}
	var gram, inverse mat.SymDense
	var factors mat.Cholesky
	if gram.SymOuterK(1, x.T()); !factors.Factorize(&gram) || factors.Cond() > worstCondition || factors.InverseTo(&inverse) != nil {
		return nil
	}
	fit := &regression{regressors: regressors, losses: make([]float64, n)}
	var influence mat.Dense
	var fitted mat.VecDense
	influence.Mul(x, &inverse)
	fit.coefficients.MulVec(influence.T(), y)
	fitted.MulVec(x, &fit.coefficients)
	for row, w := range weights {
		leverage := floats.Dot(influence.RawRowView(row), x.RawRowView(row))
		if leverage > 1-1/worstCondition {
			return nil
		}
		heldOut := (y.AtVec(row) - fitted.AtVec(row)) / (1 - leverage)
		fit.losses[row] = heldOut * heldOut / w
	}
	fit.loss = stat.Mean(fit.losses, weights)
	return fit
}

func (r *regression) beats(other *regression, weights []float64) bool {
	var saving moments
	for row, w := range weights {
		saving.add(ratio(other.losses[row]-r.losses[row], other.loss), w)
	}
	return saving.mean > max(leastSaving, leastCertainty*math.Sqrt(saving.variance()/saving.effective()))
}
