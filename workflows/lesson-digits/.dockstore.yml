version: 1.2
workflows:
- name: main
  subclass: Galaxy
  publish: true
  primaryDescriptorPath: /lesson-digits.ga
  testParameterFiles:
  - /lesson-digits-tests.yml
  authors:
  - name: The galaxy-fnn contributors
