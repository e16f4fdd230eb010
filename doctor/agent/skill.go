package agent

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"mcp-doctor/fixes/journal"
	"mcp-doctor/internal/environ"
)

// Skill teaches an agent with a shell to use the doctor.
//
//go:embed SKILL.md
var Skill string

// InstallSkill writes the skill where clients look, as one change in the journal, and gives the files that it had to write.
// Claude Code reads the first place. Codex, Gemini CLI and Cursor read the second.
func InstallSkill(ctx context.Context, env environ.Env, home string) (written []string, err error) {
	if !filepath.IsAbs(env.Home()) {
		return nil, errors.New("there is no home folder to install the skill in")
	}
	for _, folder := range []string{cmp.Or(env.Get("CLAUDE_CONFIG_DIR"), filepath.Join(env.Home(), ".claude")), filepath.Join(env.Home(), ".agents")} {
		written = append(written, filepath.Join(folder, "skills", "mcp-doctor", "SKILL.md"))
	}
	tx, err := journal.Begin(ctx, home)
	if err != nil {
		return nil, err
	}
	defer tx.Close()
	isCurrent := func(path string) bool {
		data, _ := os.ReadFile(path)
		return string(data) == Skill
	}
	written = slices.DeleteFunc(written, isCurrent)
	return written, tx.Attempt("install the skill for agents", func() error {
		for _, path := range written {
			if err := tx.Put(path, []byte(Skill)); err != nil {
				return err
			}
		}
		return nil
	})
}
