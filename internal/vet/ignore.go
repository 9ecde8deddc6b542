package vet

import (
	"go/ast"
	"regexp"
	"slices"
	"strings"
)

// ignoreComment captures the reason. A second comment on the same line is no part of it.
var ignoreComment = regexp.MustCompile(`^//\s*readafter:ignore\b(.*?)(\s//.*)?$`)

// dropIgnored lets each comment that has a reason silence one finding, and reports the comments that cannot.
func (c *checker) dropIgnored() {
	for _, file := range c.Files {
		for _, group := range file.Comments {
			for _, comment := range group.List {
				match := ignoreComment.FindStringSubmatch(comment.Text)
				switch {
				case match == nil:
				case strings.Trim(match[1], " \t:-") == "":
					c.report(comment, "ignore", "this comment silences nothing without a reason: write //readafter:ignore and then why the read is safe")
				case !c.silence(comment, c.lineOf(file, group, comment)):
					c.report(comment, "ignore", "this comment silences nothing: move it to the line of the finding or the line above, or delete it")
				}
			}
		}
	}
}

// lineOf returns the line that a comment speaks of: its own if it comes after code, and else the one below its group.
func (c *checker) lineOf(file *ast.File, group *ast.CommentGroup, comment *ast.Comment) int {
	positions := c.Fset.File(file.Pos())
	line := positions.Line(comment.Pos())
	for n := range ast.Preorder(file) {
		switch n.(type) {
		case *ast.Comment, *ast.CommentGroup:
		default:
			if n.Pos() < comment.Pos() && positions.Line(n.Pos()) == line {
				return line
			}
		}
	}
	return positions.Line(group.End()) + 1
}

// silence drops one finding that starts on a line of the comment's file, and reports whether there was one.
func (c *checker) silence(comment *ast.Comment, line int) bool {
	positions := c.Fset.File(comment.Pos())
	isThere := func(n ast.Node) bool { return c.Fset.File(n.Pos()) == positions && positions.Line(n.Pos()) == line }
	if i := slices.IndexFunc(c.findings, func(f finding) bool { return f.category != "ignore" && isThere(f.at) }); i >= 0 {
		c.findings = slices.Delete(c.findings, i, i+1)
		return true
	}
	if i := slices.IndexFunc(c.reads, func(r *unsafeRead) bool { return isThere(r.call) }); i >= 0 {
		c.reads = slices.Delete(c.reads, i, i+1)
		return true
	}
	return false
}
