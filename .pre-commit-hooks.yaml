# For https://pre-commit.com. docs/policy.md shows the config that uses them.
- id: kin-pre-commit
  name: kin checks what is staged
  entry: kin git-hook run pre-commit
  language: python
  stages: [pre-commit]
  pass_filenames: false
  always_run: true
  verbose: true
- id: kin-pre-merge-commit
  name: kin checks the merge
  entry: kin git-hook run pre-merge-commit
  language: python
  stages: [pre-merge-commit]
  pass_filenames: false
  always_run: true
  verbose: true
- id: kin-prepare-commit-msg
  name: kin checks a cherry-pick or revert
  entry: kin git-hook run prepare-commit-msg
  language: python
  stages: [prepare-commit-msg]
  always_run: true
- id: kin-commit-msg
  name: kin checks the message and adds trailers
  entry: kin git-hook run commit-msg
  language: python
  stages: [commit-msg]
  always_run: true
  verbose: true
- id: kin-pre-push
  name: kin checks what is pushed
  entry: kin git-hook run pre-push
  language: python
  stages: [pre-push]
  pass_filenames: false
  always_run: true
  verbose: true
- id: kin-post-merge
  name: kin reports on the merge
  entry: kin git-hook run post-merge
  language: python
  stages: [post-merge]
  pass_filenames: false
  always_run: true
  verbose: true
- id: kin-post-rewrite
  name: kin reports on the rebase
  entry: kin git-hook run post-rewrite
  language: python
  stages: [post-rewrite]
  pass_filenames: false
  always_run: true
  verbose: true
