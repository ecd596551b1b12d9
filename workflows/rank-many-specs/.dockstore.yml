version: 1.2
workflows:
- name: main
  subclass: Galaxy
  publish: true
  primaryDescriptorPath: /rank-many-specs.ga
  testParameterFiles:
  - /rank-many-specs-tests.yml
  authors:
  - name: The galaxy-fnn contributors
